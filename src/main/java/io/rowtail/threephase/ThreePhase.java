package io.rowtail.threephase;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.schema.Table;
import io.rowtail.threephase.changeset.ChangesetWriter;
import io.rowtail.threephase.changeset.Checkpoint;
import io.rowtail.threephase.changeset.Replica;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.Setup;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import io.rowtail.threephase.table.Statements;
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

    private ThreePhase() {}

    /** Converts and registers a table, keeping its rows, or refuses and changes nothing. */
    public static Statements setup(Path database, String table) {
        try (SqlSession connection = new SqlSession(database, SqlSession.LOCK_WAIT)) {
            return Setup.run(new SourceDatabase(connection, Pace.POLITE), table);
        }
    }

    /**
     * Finishes an interrupted changeset if there is one, then writes one with all that has changed since, if anything
     * has. The listener hears of each file once it is durable.
     */
    public static void changeset(Path database, Path directory, Consumer<Path> written) throws InterruptedException {
        try (SqlSession connection = new SqlSession(database, SqlSession.LOCK_WAIT)) {
            new ChangesetWriter(new SourceDatabase(connection, Pace.POLITE), directory).send(written);
        } catch (IOException e) {
            throw new RowtailException("Cannot write a changeset into %s: %s".formatted(directory, e), e);
        }
    }

    /** Compacts the database and copies it to a new file, or over an older replica. Returns the replica's number. */
    public static long checkpoint(Path database, Path file) {
        try (SqlSession connection = new SqlSession(database, SqlSession.LOCK_WAIT)) {
            return Checkpoint.take(new SourceDatabase(connection, Pace.POLITE), file);
        } catch (IOException e) {
            throw new RowtailException("Cannot write the checkpoint %s: %s".formatted(file, e), e);
        }
    }

    /** Applies each new changeset atomically, telling the listener, and returns the replica's number. */
    public static long apply(Path replica, Path directory, Consumer<Path> applied) {
        try (SqlSession connection = new SqlSession(replica, SqlSession.LOCK_WAIT)) {
            return new Replica(connection).catchUp(directory, applied);
        } catch (IOException e) {
            throw new RowtailException("Cannot read the changesets in %s: %s".formatted(directory, e), e);
        }
    }

    /**
     * The three-phase tables as {@link PhaseColumns#logical} gives them. Writes nothing, but refuses what a changeset
     * would.
     */
    public static List<Table> tables(Path database) {
        try (Databases.Reservation unused = Databases.reserve(database);
                SqlSession connection = new SqlSession(database, Duration.ofSeconds(2))) {
            SourceDatabase source = new SourceDatabase(connection, Pace.POLITE);
            return connection.read(() -> {
                source.checkTables();
                if (source.ledger().exists()) {
                    source.state();
                }
                return source.catalog().tables().values().stream()
                        .map(PhasedTable::table)
                        .toList();
            });
        }
    }
}
