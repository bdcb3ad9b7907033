package io.rowtail.capture.engine;

import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.selection.LegacyNotes;
import io.rowtail.store.Cursor;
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
 * @param from null for the cursor's floor
 * @param options the reader's, with a snapshot added if it has lost its position
 */
record Resumption(@Nullable Position from, StreamOptions options) {
    /**
     * Opens the store, or makes a new one where the start allows that.
     *
     * @param isShared false if it has one cursor, with no name
     */
    static Store openStore(
            Disk disk,
            Path database,
            StreamOptions.Start start,
            StoreOptions options,
            StoreMemory memory,
            boolean isShared)
            throws IOException {
        Store.Limits limits = new Store.Limits(options.journalLimitBytes(), options.diskReserveBytes());
        Store store = null;
        boolean goesOn = false;
        try {
            store = Store.open(disk, database, limits, memory);
            goesOn = store != null
                    && (isShared || !start.discards(store.cursors().get("")));
        } catch (StoreLostException lost) {
            start.overcome(lost, options.warnings());
        } finally {
            if (store != null && !goesOn) {
                store.close();
            }
        }
        if (store != null && goesOn) {
            return store;
        }
        if (start.afresh() != Afresh.ALWAYS && start.position() != null) {
            throw new StoreLostException(disk.directory().toString(), "is missing");
        }
        // A store that is not being recorded would need a whole scan anyway.
        Store created = Store.create(disk, database, limits, memory);
        try {
            for (Cursor former : created.cursors().all()) {
                renew(created, former.name(), former);
            }
            if (!isShared && created.cursors().all().isEmpty()) {
                renew(created, "", null);
            }
            return created;
        } catch (IOException e) {
            try (created) {
                throw e;
            }
        }
    }

    /** Begins a new stream, which shows nothing that the former one hid. */
    static Cursor renew(Store store, String name, @Nullable Cursor former) throws IOException {
        return store.cursors().add(name, former == null ? Map.of() : LegacyNotes.among(former.labels()));
    }

    static Resumption find(Cursor cursor, StreamOptions options, Consumer<String> warnings) {
        StreamOptions.Start start = options.start();
        Position saved = cursor.acknowledged();
        if (start.lacksPosition() && saved != null) {
            warnings.accept(
                    "The stream's offset is gone, and no reset was asked for. Sending what the store %s still owes, and then any snapshot."
                            .formatted(cursor.store().name()));
            return new Resumption(
                    saved.endsTransaction() ? saved : startOfTransaction(saved),
                    options.snapshot == Snapshot.NEVER ? options : options.withSnapshot(Snapshot.ALWAYS));
        }
        return new Resumption(
                start.callerKeepsPosition() && start.afresh() != Afresh.ALWAYS ? start.position() : saved, options);
    }

    /** An unfinished snapshot stands in for the new one, so it has to be sent whole. */
    private static Position startOfTransaction(Position in) {
        return new Position(in.store(), in.salt1(), in.salt2(), in.frame(), in.transaction(), 0, 0);
    }
}
