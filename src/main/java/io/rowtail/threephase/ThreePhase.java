package io.rowtail.threephase;

import io.rowtail.RowtailException;
import io.rowtail.schema.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Replication through changeset files. Each operation may be killed at any moment and run again. Heap use depends on
 * the largest row, and not on how many there are.
 *
 * <p>These open SQLite connections, whose locks are the process's: do not call them on a file that this JVM captures.
 */
public final class ThreePhase {
    /** How long to wait for the application's locks. */
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private ThreePhase() {}

    /** Converts a table, keeping its rows, or refuses and changes nothing. */
    public static Statements setup(Path database, String table) {
        try (Database connection = new Database(database, PATIENCE)) {
            return Setup.run(new Source(connection, Pace.POLITE), table);
        }
    }

    /**
     * Finishes an interrupted changeset if there is one, then writes one with all that has changed since, if anything
     * has. The listener hears of each file once it is durable.
     */
    public static void changeset(Path database, Path directory, Consumer<Path> written) throws InterruptedException {
        try (Database connection = new Database(database, PATIENCE)) {
            new Outbox(new Source(connection, Pace.POLITE), directory).send(written);
        } catch (IOException e) {
            throw new RowtailException("Cannot write a changeset into %s: %s".formatted(directory, e), e);
        }
    }

    /** Compacts the database and copies it to a new file, or over an older replica. Returns the replica's number. */
    public static long checkpoint(Path database, Path file) {
        try (Database connection = new Database(database, PATIENCE)) {
            return Checkpoint.take(new Source(connection, Pace.POLITE), file);
        } catch (IOException e) {
            throw new RowtailException("Cannot write the checkpoint %s: %s".formatted(file, e), e);
        }
    }

    /** Applies each new changeset atomically, telling the listener, and returns the replica's number. */
    public static long apply(Path replica, Path directory, Consumer<Path> applied) {
        try (Database connection = new Database(replica, PATIENCE)) {
            return new Replica(connection).catchUp(directory, applied);
        } catch (IOException e) {
            throw new RowtailException("Cannot read the changesets in %s: %s".formatted(directory, e), e);
        }
    }

    /** The three-phase tables as {@link Shape#logical} gives them. Writes nothing, but refuses what a changeset would. */
    public static List<Table> tables(Path database) {
        try (Database connection = new Database(database, Duration.ofSeconds(2))) {
            Source source = new Source(connection, Pace.POLITE);
            return connection.read(() -> {
                source.checkTables();
                if (source.ledger.exists()) {
                    source.state();
                }
                return source.catalog.tables().values().stream()
                        .map(PhasedTable::table)
                        .toList();
            });
        }
    }
}
