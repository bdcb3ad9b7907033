package io.rowtail.capture;

import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.StreamOptions.Afresh;
import io.rowtail.capture.decoding.HidingLabels;
import io.rowtail.store.Disk;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.StoreMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The place in a store where a stream goes on.
 *
 * @param from null for the store's base
 * @param options the reader's, with a snapshot added if it has lost its position
 */
record Resumption(@Nullable Position from, StreamOptions options) {
    /** Opens the store, or makes a new one where the start allows that. */
    static Store openStore(
            Disk disk, Path database, StreamOptions.Start start, StoreOptions options, StoreMemory memory)
            throws IOException {
        Store.Limits limits = new Store.Limits(options.journalLimitBytes(), options.diskReserveBytes());
        boolean afresh = start.afresh() == Afresh.ALWAYS;
        Position kept = afresh ? null : start.position();
        Store store = null;
        try {
            store = Store.open(disk, database, limits, memory);
        } catch (StoreLostException lost) {
            if (!afresh && !lacksPosition(start)) {
                throw lost;
            }
            options.warnings().accept(lost.getMessage() + " Starting afresh.");
        }
        Map<String, String> hiding = store == null ? Map.of() : HidingLabels.inherited(store.labels());
        if (store != null && discards(store, start)) {
            store.close();
            store = null;
        }
        if (store == null) {
            if (kept != null) {
                throw new StoreLostException(disk.directory().toString(), "is missing");
            }
            return Store.create(disk, database, limits, memory, hiding);
        }
        return store;
    }

    static boolean discards(Store store, StreamOptions.Start start) {
        return switch (start.afresh()) {
            case NEVER -> false;
            case IF_POSITION_IS_LOST -> lacksPosition(start) && store.acknowledged() != null;
            case ALWAYS -> true;
        };
    }

    private static boolean lacksPosition(StreamOptions.Start start) {
        return start.callerKeepsPosition() && start.position() == null;
    }

    static Resumption find(Store store, StreamOptions options, Consumer<String> warnings) {
        StreamOptions.Start start = options.start();
        Position saved = store.acknowledged();
        if (lacksPosition(start) && saved != null) {
            warnings.accept(
                    "The stream's offset is gone, and no reset was asked for. Sending what the store %s still owes, and then any snapshot."
                            .formatted(store.name()));
            return new Resumption(saved.endsTransaction() ? saved : startOfTransaction(saved), withSnapshot(options));
        }
        Position from = start.callerKeepsPosition() && start.afresh() != Afresh.ALWAYS ? start.position() : saved;
        String problem = from == null ? null : problem(store, from);
        if (problem != null) {
            throw new StoreLostException(store.name(), problem);
        }
        return new Resumption(from, options);
    }

    /** An unfinished snapshot stands in for the new one, so it has to be sent whole. */
    private static Position startOfTransaction(Position in) {
        return new Position(in.store(), in.salt1(), in.salt2(), in.frame(), in.transaction(), 0, 0);
    }

    private static StreamOptions withSnapshot(StreamOptions options) {
        StreamOptions.Snapshots asked = options.snapshots();
        Snapshot when = asked.when() == Snapshot.NEVER ? Snapshot.NEVER : Snapshot.ALWAYS;
        return new StreamOptions(
                options.filter(),
                new StreamOptions.Snapshots(when, asked.request(), asked.requestedTables()),
                options.start(),
                options.wakeUp());
    }

    private static @Nullable String problem(Store store, Position from) {
        if (!from.store().equals(store.id())) {
            return "is not the one that the position came from (%s, not %s)".formatted(store.id(), from.store());
        }
        if (from.transaction() > store.head().number()) {
            return "is older than the position: it ends at transaction %d, not %d or later"
                    .formatted(store.head().number(), from.transaction());
        }
        // The base moves past the acknowledged position only over commits that have no events, or were skipped.
        Position acknowledged = store.acknowledged();
        boolean inJournal = from.transaction() + (from.endsTransaction() ? 1 : 0)
                > store.base().number();
        if (!inJournal && acknowledged != null && acknowledged.isAfter(from)) {
            return "no longer holds transaction %d, where the position is; it starts after %d"
                    .formatted(from.transaction(), store.base().number());
        }
        return null;
    }
}
