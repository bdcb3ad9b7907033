package io.rowtail.cli;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** The directory of {@code --state}: one database's store, or a folder with a store for each of several. */
final class StateDirectory {
    private StateDirectory() {}

    static Path storeFor(Path state, Path database, boolean several) {
        // The path between the two names the folder, so that they can move together.
        String relative =
                state.toAbsolutePath().normalize().relativize(database).toString();
        Path own = state.resolve(UUID.nameUUIDFromBytes(relative.getBytes(StandardCharsets.UTF_8))
                .toString());
        if (several && Files.exists(state.resolve("store.properties"))) {
            throw new RowtailException(
                    state + " holds the store of a single database; give --state another directory for several.");
        }
        if (several && !Files.exists(own)) {
            Databases.checkStore(state);
        }
        return several || Files.exists(own) ? own : state;
    }
}
