package io.rowtail.connect.task;

import io.rowtail.capture.stream.Lag;
import io.rowtail.connect.record.ChangeRecord;
import io.rowtail.store.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** The records of one poll, which may come from many databases. */
final class Batch {
    static final long MAX_BYTES = 8 << 20;

    /** One database's records, up to the next turn's. */
    private static final class Turn {
        final Delivery delivery;
        final int start;
        /** After its last event, which may have no record. */
        Position through;

        Turn(Delivery delivery, int start, Position through) {
            this.delivery = delivery;
            this.start = start;
            this.through = through;
        }
    }

    final List<ChangeRecord> records = new ArrayList<>();
    final AtomicInteger unconfirmed = new AtomicInteger();
    private final List<Turn> turns = new ArrayList<>();
    private final int maxRecords;
    private long bytes;
    private Lag lag = Lag.NONE;

    Batch(int maxRecords) {
        this.maxRecords = maxRecords;
    }

    void add(Delivery from, List<ChangeRecord> more, Position through) {
        if (turns.isEmpty() || !turns.get(turns.size() - 1).delivery.equals(from)) {
            turns.add(new Turn(from, records.size(), through));
        }
        turns.get(turns.size() - 1).through = through;
        for (ChangeRecord record : more) {
            records.add(record);
            record.countIn(unconfirmed);
            bytes += record.bytes;
        }
    }

    boolean hasEvents() {
        return !turns.isEmpty();
    }

    /** Notes how long a commit that has records here has been waiting. */
    void addLag(Lag ofCommit) {
        lag = lag.max(ofCommit);
    }

    /** How many more events to read. */
    int room() {
        return bytes >= MAX_BYTES ? 0 : Math.max(0, maxRecords - records.size());
    }

    /** See {@link ChangeRecord#bytes}. */
    long bytes() {
        return bytes;
    }

    Lag lag() {
        return lag;
    }

    /** The worker has transformed every record, and sent the ones that were left. Returns whether a turn ends with nothing in Kafka. */
    boolean dispatched() {
        boolean endsDropped = false;
        for (int i = 0; i < turns.size(); i++) {
            int end = i + 1 < turns.size() ? turns.get(i + 1).start : records.size();
            Turn turn = turns.get(i);
            turn.delivery.dispatched(records.subList(turn.start, end), turn.through);
            endsDropped |= end == turn.start || records.get(end - 1).isDropped();
        }
        return endsDropped;
    }
}
