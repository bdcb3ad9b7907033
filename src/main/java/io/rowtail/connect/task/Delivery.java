package io.rowtail.connect.task;

import io.rowtail.capture.Event;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.record.ChangeRecord;
import io.rowtail.connect.record.RecordBuilder;
import io.rowtail.store.Position;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes one database's events on to batches, each event once. A stream that is opened again after a failure resumes
 * from the stored offset, which trails what this task has sent. Guarded by the runner's lock.
 */
final class Delivery {
    private final NamedDatabase database;
    private final TaskScope scope;
    private final List<ChangeRecord> waiting = new ArrayList<>();
    private long waitingBytes;
    private volatile @Nullable Position position;

    Delivery(NamedDatabase database, @Nullable Position sent, TaskScope scope) {
        position = sent;
        this.database = database;
        this.scope = scope;
    }

    /** After the last event that has left in a batch. */
    @Nullable
    Position position() {
        return position;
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
        builder.build(event, waiting);
        scope.counters().count(event);
        if (scope.held().mustWait(event)) {
            waitingBytes += scope.held().hold(waiting.subList(earlier, waiting.size()), database);
            return false;
        }
        batch.add(waiting);
        dropWaiting();
        position = event.position();
        return true;
    }

    void dropWaiting() {
        waiting.clear();
        scope.held().release(waitingBytes);
        waitingBytes = 0;
    }
}
