package io.rowtail.cli.source;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.capture.engine.StoreNotes;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.store.Store;
import io.rowtail.store.StoreDirectory;
import io.rowtail.support.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The directory of {@code --state}: one database's store, or a folder with a store for each of several. */
public final class StateDirectory {
    public static final String REPLICA_OWNER = "replica ";

    /** The note in which a command says whose a store is. A connector's store is named after it instead. */
    public static final String OWNER = "owner";

    private StateDirectory() {}

    /** Opens the stream of a database on this host, and notes whose its store is. */
    public static ChangeStream follow(Path database, StoreOptions storage, StreamOptions options, String owner) {
        ChangeStream stream = Subscriber.readOnce(database, storage, options);
        try {
            stream.putNotes(Map.of(OWNER, owner));
            return stream;
        } catch (RuntimeException e) {
            try (stream) {
                throw e;
            }
        }
    }

    public static Path storeFor(Path state, Path database, boolean several) {
        // The path between the two names the folder, so that they can move together.
        String relative =
                state.toAbsolutePath().normalize().relativize(database).toString();
        Path own = state.resolve(Names.digest(relative));
        if (several && Files.exists(state.resolve("store.properties"))) {
            throw new RowtailException(
                    state + " holds the store of a single database; give --state another directory for several.");
        }
        if (several && !Files.exists(own)) {
            Databases.checkStore(state);
        }
        return several || Files.exists(own) ? own : state;
    }

    /** Whether a reader has used the store. One that starts afresh has only what it inherits. */
    public static boolean hasBegun(Path store) {
        return labels(store).keySet().stream().anyMatch(label -> !label.startsWith("hiding."));
    }

    /** A new replica starts its store afresh, which must not cost another reader what it is still owed. */
    public static void refuseOthers(Path store, String owner) {
        if (isAnothers(store, owner)) {
            String found = owner(store);
            throw taken(store, found.isEmpty() ? "another reader" : found);
        }
    }

    public static boolean isAnothers(Path store, String owner) {
        return hasBegun(store) && !owner(store).equals(owner);
    }

    /** What another reader acknowledged would be lost to the replica. */
    public static void refuseReplicas(Path store) {
        if (owner(store).startsWith(REPLICA_OWNER)) {
            throw taken(store, owner(store));
        }
    }

    private static RowtailException taken(Path store, String owner) {
        return new RowtailException("The store %s belongs to %s, so it is left alone. Give --state another directory."
                .formatted(store, owner));
    }

    private static String owner(Path store) {
        return StoreNotes.among(labels(store)).getOrDefault(OWNER, "");
    }

    private static Map<String, String> labels(Path store) {
        Databases.checkStore(store);
        try {
            return StoreDirectory.labels(store);
        } catch (IOException e) {
            throw Store.failure(store, e);
        }
    }

    /** With the links resolved in as much of it as exists. */
    public static Path realPath(Path path) {
        try {
            return path.toFile().getCanonicalFile().toPath();
        } catch (IOException e) {
            throw new RowtailException("Cannot resolve %s: %s.".formatted(path, e.getMessage()), e);
        }
    }
}
