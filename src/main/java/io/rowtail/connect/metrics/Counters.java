package io.rowtail.connect.metrics;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.RowChange;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** What a task has seen since it started. The task's thread writes, and JMX reads. */
public final class Counters {
    final LongAdder creates = new LongAdder();
    final LongAdder updates = new LongAdder();
    final LongAdder deletes = new LongAdder();
    final LongAdder transactions = new LongAdder();
    final LongAdder catchUps = new LongAdder();
    final LongAdder erroneous = new LongAdder();
    final LongAdder erroneousInSnapshots = new LongAdder();
    public final LongAdder misfits = new LongAdder();
    public final LongAdder adjusted = new LongAdder();
    final Map<String, LongAdder> snapshotRows = new ConcurrentHashMap<>();

    public final RecentNotifications notifications = new RecentNotifications();

    /** -1 before the first change, as in Debezium. */
    volatile long lastEventAtMillis = -1;

    /** The event could not be sent. */
    public void countFailure(Event event) {
        (event.inSnapshot() ? erroneousInSnapshots : erroneous).increment();
    }

    public void count(Event event) {
        if (event.inSnapshot()) {
            if (event.change() instanceof RowChange change) {
                snapshotRows
                        .computeIfAbsent(change.table().name(), table -> new LongAdder())
                        .increment();
            }
            return;
        }
        if (event.change() instanceof RowChange change) {
            (change.before() == null ? creates : change.after() == null ? deletes : updates).increment();
        }
        if (event.last()) {
            transactions.increment();
            catchUps.add(event.transaction().kind() == Transaction.Kind.CATCH_UP ? 1 : 0);
        }
        lastEventAtMillis = System.currentTimeMillis();
    }
}
