package io.rowtail.threephase;

import io.rowtail.RowtailException;
import io.rowtail.schema.Sql;
import io.rowtail.threephase.Database.Transaction;
import io.rowtail.threephase.State.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Compacts a source, and copies it as a replica. */
final class Checkpoint {
    private Checkpoint() {}

    /** Returns the replica's number. */
    static long take(Source source, Path file) throws IOException {
        // Compaction cannot be undone, so whatever can be refused is refused before it.
        boolean replaces = Files.exists(file);
        if (replaces) {
            checkReplaceable(file);
        }
        source.prepare();
        try (Draft draft = new Draft(file, source.database.file())) {
            source.compact();
            source.database.copyTo(draft.path);
            long number;
            try (Database copy = new Database(draft.path, ThreePhase.PATIENCE)) {
                number = makeReplica(new Source(copy, Pace.POLITE));
                if (replaces) {
                    // Through SQLite, since renaming over a database that is open corrupts it.
                    copy.copyTo(file);
                    return number;
                }
            }
            // SQLite would take the side files of a deleted replica for this one's.
            for (String suffix : List.of("-wal", "-shm", "-journal")) {
                Files.deleteIfExists(file.resolveSibling(file.getFileName() + suffix));
            }
            draft.publish();
            return number;
        }
    }

    /** The application, and even another Rowtail, may have written between the compaction and the copy. */
    static long makeReplica(Source copy) {
        Database database = copy.database;
        try (Transaction transaction = database.write()) {
            // What they did at the source arrives in the changesets, and must not be done twice.
            for (String table : copy.catalog.tables().keySet()) {
                database.strings(
                                "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
                                table)
                        .forEach(trigger -> database.execute("DROP TRIGGER " + Sql.quote(trigger)));
            }
            transaction.commit();
        }
        State state = database.read(copy::state);
        for (boolean done = state.step() != Step.DELIVERED; !done; ) {
            done = copy.settle(state);
        }
        long number = state.step() == Step.SEALED ? state.number() - 1 : state.number();
        try (Transaction transaction = database.write()) {
            copy.catalog.tables().values().forEach(PhasedTable::discardUnsettled);
            database.execute("DELETE FROM " + Ledger.TABLE);
            new State(state.stream(), number, state.stable(), state.stable(), Step.REPLICA, List.of())
                    .write(copy.ledger);
            transaction.commit();
        }
        return number;
    }

    private static void checkReplaceable(Path file) throws IOException {
        if (Files.isRegularFile(file)) {
            try (Database existing = new Database(file, ThreePhase.PATIENCE)) {
                if (Files.size(file) == 0 || new Replica(existing).isReplica()) {
                    return;
                }
            }
        }
        throw new RowtailException(
                "%s exists and is not a replica, so it is not overwritten. Give another file.".formatted(file));
    }
}
