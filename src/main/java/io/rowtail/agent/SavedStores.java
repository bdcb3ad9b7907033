package io.rowtail.agent;

import io.rowtail.capture.engine.SharedStores;
import io.rowtail.store.Store;
import io.rowtail.store.StoreDirectory;
import io.rowtail.store.StoreSummary;
import io.rowtail.support.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Finds the subscriptions in a state directory. The agent gives a new registration a random name. It also takes over stores that
 * lie as a connector lays them out: {@code <name>/} for its only database, and {@code <name>/<database>/} for any.
 */
public final class SavedStores {
    private static final System.Logger LOG = System.getLogger(SavedStores.class.getName());

    private SavedStores() {}

    /** By store. That of a registration may be missing. */
    static Map<Path, Registration> find(Path state, ServedDatabases databases) throws IOException {
        Map<Path, Registration> found = new TreeMap<>();
        addRegistered(state, found);
        for (Path folder : StoreDirectory.list(state)) {
            if (SharedStores.isShared(folder)) {
                continue;
            }
            if (Store.isIn(folder)) {
                adopt(folder, folder, databases.only(Grant.OPERATOR), found);
            } else if (Files.isReadable(folder) && Files.isDirectory(folder)) {
                addRegistered(folder, found);
                for (Path store : StoreDirectory.list(folder)) {
                    if (Store.isIn(store) && !found.containsKey(store)) {
                        adopt(folder, store, databaseOf(name(store), databases), found);
                    }
                }
            }
        }
        return found;
    }

    /** Names the subscription that an agent keeps the cursor for, if any does, and what its reader has said that it feeds. */
    public static Optional<String> subscriptionOf(StoreSummary cursor) {
        Path store = cursor.directory();
        Map<Path, Registration> found = new TreeMap<>();
        try {
            if (!cursor.cursor().isEmpty()) {
                addRegistered(store.resolveSibling(""), found);
                found.values().removeIf(each -> !each.key().cursor().equals(cursor.cursor()));
            } else if (Files.exists(Registration.beside(store))) {
                found.put(store, Registration.read(store));
            }
        } catch (IOException e) {
            throw Store.failure(store, e);
        }
        return found.values().stream()
                .findAny()
                .map(each -> "subscription " + each.name
                        + (each.settings.feeds == null ? "" : ", which feeds " + each.settings.feeds));
    }

    private static void addRegistered(Path folder, Map<Path, Registration> found) throws IOException {
        for (Path file : StoreDirectory.list(folder)) {
            String name = name(file);
            if (name.matches("\\.[\\w-][\\w.-]*\\.json")) {
                Path store = folder.resolve(name.substring(1, name.length() - Registration.ENDING.length()));
                found.put(store, Registration.read(store));
            }
        }
    }

    /** A connector with a namespace puts that before the database's name. */
    private static Optional<String> databaseOf(String folder, ServedDatabases databases) {
        String bare = folder.replaceFirst("^.*?_u002f", "");
        List<String> names = databases.list(Grant.OPERATOR).databases();
        return Stream.of(folder, bare)
                .flatMap(spelling ->
                        names.stream().filter(name -> Names.flatten(name).equals(spelling)))
                .findFirst();
    }

    private static void adopt(Path named, Path store, Optional<String> database, Map<Path, Registration> found) {
        if (found.containsKey(store)) {
            return;
        }
        if (database.isEmpty()) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    () ->
                            "Passing over the store %s, as it is not clear which database it has. To serve it, move it to %s/<database's name>."
                                    .formatted(store, named));
            return;
        }
        Registration registration = new Registration();
        registration.name = name(named);
        registration.database = database.get();
        // Until its owner comes, a reader with other settings would acknowledge what that one has not had.
        registration.consumer = "the former owner of the store";
        found.put(store, registration);
    }

    private static String name(Path path) {
        return String.valueOf(path.getFileName());
    }
}
