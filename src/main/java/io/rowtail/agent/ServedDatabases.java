package io.rowtail.agent;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.inspection.PresenceMark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The only databases that a request can reach. It looks a name up here, and never makes a path of it. Thread-safe. */
final class ServedDatabases {
    private final @Nullable DatabaseGlob glob;
    private final Path state;
    private volatile Map<String, Path> files;

    ServedDatabases(AgentOptions options) {
        glob = options.glob() == null ? null : options.glob().confined();
        state = options.state();
        Map<String, Path> named = new TreeMap<>();
        for (Path database : options.databases()) {
            Path file = database.toAbsolutePath();
            Path other = named.put(String.valueOf(file.getFileName()), file);
            if (other != null && !other.equals(file)) {
                throw new RowtailException(
                        "%s and %s would have the same name. Serve them with --glob, which names files by their paths."
                                .formatted(other, file));
            }
        }
        files = named;
    }

    /**
     * Refuses a named file that is no database, as the name may be misspelt. One that matches a glob stops only itself,
     * and so does one that has a subscription.
     */
    void check(Set<String> subscribed) {
        for (String name : glob == null ? files.keySet() : Set.<String>of()) {
            try {
                if (!subscribed.contains(name)) {
                    Databases.checkCapturable(file(name));
                }
            } catch (RetriableException locked) {
                // Its recordings wait for that.
            }
        }
    }

    /** Enough of the files to tell which tables they have; empty if there is none to read. */
    Optional<DatabaseSchema> sample(Grant grant) {
        return schema(
                list(grant).databases().stream()
                        .limit(Messages.Check.MAX_DATABASES)
                        .toList(),
                glob != null);
    }

    DatabaseSchema schema(String name) {
        return schema(List.of(name), false).orElseThrow();
    }

    Optional<DatabaseSchema> schema(List<String> names, boolean isFleet) {
        return DatabaseSchema.read(names, name -> DatabaseSchema.of(Databases.checkCapturable(file(name))), isFleet);
    }

    /** @param hasSubscription says which of several names for one file to keep */
    synchronized void scan(Predicate<String> hasSubscription) {
        if (glob == null) {
            return;
        }
        Map<String, Path> found = new TreeMap<>();
        glob.scan(Optional.of(state), match -> hasSubscription.test(match.path()))
                .forEach(match -> found.put(match.path(), match.file()));
        files = found;
    }

    Messages.DatabaseList list(Grant grant) {
        return new Messages.DatabaseList(
                files.keySet().stream().filter(grant.databases()).toList(), glob != null);
    }

    List<Path> files(Grant grant) {
        return list(grant).databases().stream()
                .flatMap(name -> find(name).stream())
                .toList();
    }

    /** A file may have become a link since the last scan. */
    Optional<Path> find(String name) {
        return Optional.ofNullable(files.get(name)).filter(file -> glob == null || !glob.leadsOut(file));
    }

    /** Empty without a glob, as only a fleet's databases come and go. The name must be one that has been served. */
    Optional<PresenceMark> presence(String name, String consumer) {
        return glob == null || glob.leadsOut(glob.root().resolve(name).resolveSibling(""))
                ? Optional.empty()
                : Optional.of(new PresenceMark(glob.root().resolve(name), consumer));
    }

    /** Whether it is served, and its file is there now. */
    boolean has(String name) {
        return find(name).filter(Files::exists).isPresent();
    }

    /** Its refusal names no other database, as the asker may not be meant to know of it. */
    Path file(String name) {
        return find(name)
                .orElseThrow(
                        () -> ApiError.NOT_FOUND.because(
                                "There is no database of that name. The agent knows a database by its file's name, or by its path below the directory of --glob."));
    }

    /** The database that a request need not name. */
    Optional<String> only(Grant grant) {
        List<String> names = glob == null ? list(grant).databases() : List.of();
        return names.size() == 1 ? Optional.of(names.get(0)) : Optional.empty();
    }
}
