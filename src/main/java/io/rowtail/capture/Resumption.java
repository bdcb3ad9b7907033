package io.rowtail.capture;

import io.rowtail.store.Disk;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.StoreMemory;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * An open store, and the place in it where the stream goes on.
 *
 * @param from null for the store's base
 */
record Resumption(Store store, @Nullable Position from) {
    static Resumption find(
            Disk disk, Path database, StreamOptions.Start start, StoreOptions options, StoreMemory memory)
            throws IOException {
        Store.Limits limits = new Store.Limits(options.journalLimitBytes(), options.diskReserveBytes());
        Position kept = start.afresh() ? null : start.position();
        boolean wasReset = start.callerKeepsPosition() && kept == null;
        Store store = null;
        try {
            store = Store.open(disk, database, limits, memory);
        } catch (StoreLostException lost) {
            if (!start.afresh() && !wasReset) {
                throw lost;
            }
            options.warnings().accept(lost.getMessage() + " Starting afresh.");
        }
        if (store != null && (start.afresh() || (wasReset && store.acknowledged() != null))) {
            store.close();
            store = null;
        }
        if (store == null) {
            if (kept != null) {
                throw new StoreLostException(disk.directory().toString(), "is missing");
            }
            return new Resumption(Store.create(disk, database, limits, memory), null);
        }
        Position from = start.callerKeepsPosition() ? kept : store.acknowledged();
        String problem = from == null ? null : problem(store, from);
        if (problem != null) {
            store.close();
            throw new StoreLostException(store.name(), problem);
        }
        return new Resumption(store, from);
    }

    private static @Nullable String problem(Store store, Position from) {
        if (!from.store().equals(store.id())) {
            return "is not the one that the position came from (%s, not %s)".formatted(store.id(), from.store());
        }
        if (from.transaction() > store.head().number()) {
            return "is older than the position: it ends at transaction %d, not %d or later"
                    .formatted(store.head().number(), from.transaction());
        }
        // The base moves past the acknowledged position only over commits that have no events.
        Position acknowledged = store.acknowledged();
        boolean inJournal = from.transaction() + (from.endsTransaction() ? 1 : 0)
                > store.base().number();
        if (!inJournal && (acknowledged == null || acknowledged.isAfter(from))) {
            return "no longer holds transaction %d, where the position is; it starts after %d"
                    .formatted(from.transaction(), store.base().number());
        }
        return null;
    }
}
