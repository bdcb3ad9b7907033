package io.rowtail.connect;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.store.Position;
import io.rowtail.threephase.Parcel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A three-phase {@link Parcel} as the events of one transaction. It has no log, so salts and frame are 0. */
final class ParcelEvents {
    final Parcel parcel;

    private final Transaction transaction;
    private final Predicate<Change> filter;
    private final @Nullable Position resumeAt;
    private final Queue<Parcel.Item> unsent = new ArrayDeque<>();
    private final Map<String, Long> tableRows = new LinkedHashMap<>();
    private long rows;
    private boolean sentAny;

    /** @param stored the reader's position, which may lie before this parcel */
    ParcelEvents(Parcel parcel, @Nullable Position stored, Predicate<Change> filter) {
        this.parcel = parcel;
        this.filter = filter;
        Transaction.Kind kind = parcel.isSnapshot() ? Transaction.Kind.SNAPSHOT : Transaction.Kind.COMMIT;
        transaction = new Transaction(parcel.feed(), parcel.number(), kind, parcel.beganAtMillis(), 0, 0, 0);
        resumeAt = holds(stored) ? stored : null;
        // A changeset is read again from its start, because its events are counted.
        if (resumeAt != null && parcel.isSnapshot()) {
            parcel.resumeSnapshotAt(resumeAt.section(), resumeAt.index());
        }
    }

    boolean holds(@Nullable Position position) {
        return position != null
                && position.store().equals(transaction.store())
                && position.transaction() == transaction.number();
    }

    /** Whether every event has been read. */
    boolean done() {
        return (resumeAt != null && resumeAt.endsTransaction()) || (parcel.done() && unsent.isEmpty());
    }

    /** Whether every event that has been read is safe, with this position stored. */
    boolean isCoveredBy(@Nullable Position stored) {
        return !sentAny || (stored != null && holds(stored) && stored.endsTransaction());
    }

    List<Event> read(int maxEvents) {
        if (unsent.size() <= 1 && !parcel.done()) {
            parcel.read().stream().filter(item -> admits(item.change())).forEach(unsent::add);
        }
        List<Event> events = new ArrayList<>();
        // One is held back until it is known whether it is the last.
        while (events.size() < maxEvents && unsent.size() > (parcel.done() ? 0 : 1)) {
            Event event = event(unsent.remove());
            if (resumeAt == null || !resumeAt.isAfter(event.start())) {
                events.add(event);
                sentAny = true;
            }
        }
        return events;
    }

    private boolean admits(Change change) {
        return (parcel.isSnapshot() && change instanceof RowChange) || filter.test(change);
    }

    private Event event(Parcel.Item item) {
        long tableOrder = 0;
        if (!parcel.isSnapshot()) {
            rows++;
            tableOrder = tableRows.merge(item.change().table().name(), 1L, Long::sum);
        }
        List<Event.Total> totals = !unsent.isEmpty()
                ? null
                : tableRows.entrySet().stream()
                        .map(table -> new Event.Total(table.getKey(), table.getValue()))
                        .toList();
        return new Event(transaction, item.change(), item.section(), item.index(), rows, tableOrder, totals);
    }
}
