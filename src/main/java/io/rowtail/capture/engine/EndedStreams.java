package io.rowtail.capture.engine;

import io.rowtail.RetriableException;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.support.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the streams whose databases were removed and whose deletes are all delivered, by an empty file each. Their
 * readers keep a last position, which must not pass for a lost store when a new database takes the name.
 *
 * @param contracts a folder of contracts, which outlives every store
 */
public record EndedStreams(Path contracts) {
    /** Call it before the subscriber's store is deleted. */
    public void add(Subscriber subscriber) {
        Backlog backlog = subscriber
                .backlog()
                .orElseThrow(() -> new RetriableException("The database is back, or its store has been closed."));
        try {
            DurableFiles.createPrivateDirectories(folder());
            Files.write(folder().resolve(backlog.store().toString()), new byte[0]);
            DurableFiles.sync(folder());
        } catch (IOException e) {
            throw Store.failure(folder(), e);
        }
    }

    /** Null for a position in a stream that has ended. */
    public @Nullable Position unlessEnded(@Nullable Position position) {
        return position != null
                        && Files.exists(folder().resolve(position.store().toString()))
                ? null
                : position;
    }

    private Path folder() {
        return contracts.resolve(".ended");
    }
}
