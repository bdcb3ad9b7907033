package io.rowtail.connect.task;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.SnapshotNotice;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.connect.record.ChangeRecord;
import io.rowtail.connect.record.RecordBuilder;
import io.rowtail.store.Position;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes one database's events on to batches, each event once, and knows how far the worker is done with them. A stream
 * that is opened again after a failure resumes from the stored offset, which trails what this task has sent. Events are
 * added under the runner's lock, and the worker's progress is reported on the task's thread.
 */
final class Delivery {
    /** All records up to the position are dispatched, and those after the offset were dropped: all, if it is null. */
    private record Dispatched(@Nullable SourceOffset lastSent, Position through) {}

    private final NamedDatabase database;
    private final TaskScope scope;
    private final SnapshotNotifier notifier;
    private final List<ChangeRecord> waiting = new ArrayList<>();
    private long waitingBytes;
    private @Nullable SourceOffset resumedAt;
    /** After the last event that has left in a batch. */
    private volatile @Nullable Position position;

    private volatile @Nullable Dispatched dispatched;
    private volatile @Nullable Position committed;
    /** How far the open stream has been told that its events are done with. */
    private volatile @Nullable Position acknowledged;

    Delivery(NamedDatabase database, TaskScope scope) {
        this.database = database;
        this.scope = scope;
        notifier = new SnapshotNotifier(database, scope);
    }

    /** The stream has been opened at this offset, which may lie between the records of its first event. */
    void resumeAt(@Nullable SourceOffset stored) {
        resumedAt = stored;
    }

    /** Whether it has sent records that the worker is not known to be done with. */
    boolean isAhead() {
        Position sent = position;
        return sent != null && !sent.equals(acknowledged);
    }

    boolean isNew(Event event) {
        Position last = position;
        return last == null
                || !last.store().equals(event.transaction().store())
                || event.position().isAfter(last);
    }

    /** Returns false if the event's records have to wait for the rest of their transaction. */
    boolean add(Event event, RecordBuilder builder, Batch batch) {
        int earlier = waiting.size();
        SourceOffset resumed = resumedAt;
        Transaction.Kind kind = event.transaction().kind();
        if (kind == Transaction.Kind.INCREMENTAL && SnapshotNotice.isNotice(event.change())) {
            notifier.incremental(event, waiting);
        } else {
            builder.build(event, waiting);
            scope.counters().count(event);
            if (kind == Transaction.Kind.SNAPSHOT) {
                notifier.initial(event, resumed, waiting);
            }
        }
        // After a change of keys the stream goes back before the offset, and those events are new.
        if (resumed != null && resumed.position().equals(event.start())) {
            waiting.removeIf(record -> resumed.covers(record.offset));
        }
        resumedAt = null;
        if (scope.transactions().mustWait(event)) {
            waitingBytes += scope.transactions().collect(waiting.subList(earlier, waiting.size()), database);
            return false;
        }
        Position after = event.position();
        batch.add(this, waiting, after);
        dropWaiting();
        position = after;
        return true;
    }

    void dropWaiting() {
        waiting.clear();
        scope.transactions().release(waitingBytes);
        waitingBytes = 0;
    }

    /** The worker has sent each of these records, or dropped it. They are all that lie before the position. */
    void dispatched(List<ChangeRecord> records, Position through) {
        int sent = records.size() - 1;
        while (sent >= 0 && records.get(sent).isDropped()) {
            sent--;
        }
        Dispatched earlier = dispatched;
        SourceOffset lastSent = sent >= 0 ? records.get(sent).offset : earlier == null ? null : earlier.lastSent;
        dispatched = new Dispatched(lastSent, through);
    }

    /** A Kafka transaction has ended after all that is dispatched. Returns whether that is news. */
    boolean committed() {
        Dispatched latest = dispatched;
        boolean isNews = latest != null && !latest.through.equals(committed);
        if (latest != null) {
            committed = latest.through;
        }
        return isNews;
    }

    /** Tells the stream the offset that Connect has stored, and how far every record is in Kafka or dropped. */
    void acknowledge(ChangeStream stream, @Nullable SourceOffset stored) {
        if (stored != null) {
            stream.acknowledge(stored.position());
        }
        Dispatched latest = dispatched;
        boolean isStored =
                latest != null && (latest.lastSent == null || (stored != null && stored.covers(latest.lastSent)));
        Position done = latest != null && isStored ? latest.through : committed;
        if (done != null) {
            stream.skipTo(done);
        }
        acknowledged = done;
    }
}
