package io.rowtail.threephase.changeset;

import io.rowtail.RowtailException;
import io.rowtail.support.Sql;
import io.rowtail.threephase.table.Ledger;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.LedgerState.Step;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/** Compacts a source, and copies it as a replica. */
public final class Checkpoint {
    private static final List<String> SIDE_FILES = List.of("-wal", "-shm", "-journal");

    /** In hex: the magic numbers of a WAL and a journal, a WAL index's version in each byte order, or nothing yet. */
    private static final Pattern SIDE_FILE_START = Pattern.compile("377f068[23]|d9d505f9|18e22d00|002de218|0*");

    private Checkpoint() {}

    /** Returns the replica's number. */
    public static long take(SourceDatabase source, Path file) throws IOException {
        // Compaction cannot be undone, so whatever can be refused is refused before it.
        checkReplaceable(source, file);
        source.prepare();
        try (StagedFile draft = new StagedFile(file, source.database().file())) {
            source.compact();
            source.database().copyTo(draft.path);
            long number;
            try (SqlSession copy = new SqlSession(draft.path, SqlSession.LOCK_WAIT)) {
                number = makeReplica(new SourceDatabase(copy, Pace.POLITE));
                // Again, since the copy may have taken long.
                if (checkReplaceable(source, file)) {
                    if (Files.size(file) == 0) {
                        StagedFile.copyAccess(source.database().file(), file);
                    }
                    // Through SQLite, since renaming over a database that is open corrupts it.
                    copy.copyTo(file);
                    return number;
                }
            }
            // SQLite would take the side files of a deleted replica for this one's.
            for (String suffix : SIDE_FILES) {
                Files.deleteIfExists(file.resolveSibling(file.getFileName() + suffix));
            }
            draft.publish();
            return number;
        }
    }

    /** The application, and even another Rowtail, may have written between the compaction and the copy. */
    static long makeReplica(SourceDatabase copy) {
        SqlSession database = copy.database();
        try (Transaction transaction = database.write()) {
            // What they did at the source arrives in the changesets, and must not be done twice.
            for (String table : copy.catalog().tables().keySet()) {
                database.strings(
                                "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
                                table)
                        .forEach(trigger -> database.execute("DROP TRIGGER " + Sql.quote(trigger)));
            }
            transaction.commit();
        }
        LedgerState state = database.read(copy::state);
        for (boolean done = state.step() != Step.DELIVERED; !done; ) {
            done = copy.settle(state);
        }
        long number = state.step() == Step.SEALED ? state.number() - 1 : state.number();
        try (Transaction transaction = database.write()) {
            copy.catalog().tables().values().forEach(PhasedTable::discardAllButStable);
            database.execute("DELETE FROM " + Ledger.TABLE);
            new LedgerState(state.stream(), number, state.stable(), state.stable(), Step.REPLICA, List.of())
                    .write(copy.ledger());
            transaction.commit();
        }
        return number;
    }

    /** Whether there is a file to replace. The replica of another database may be all that is left of that one. */
    private static boolean checkReplaceable(SourceDatabase source, Path file) throws IOException {
        if (SIDE_FILES.stream().anyMatch(file.toString()::endsWith)) {
            throw new RowtailException("%s has the name of a SQLite side file. Give another file.".formatted(file));
        }
        for (String suffix : SIDE_FILES) {
            checkSideFile(file, suffix);
        }
        if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        if (Files.isRegularFile(file) && Files.size(file) == 0) {
            return true;
        }
        Optional<LedgerState> replica = Optional.empty();
        if (Files.isRegularFile(file)) {
            try (SqlSession existing = new SqlSession(file, SqlSession.LOCK_WAIT)) {
                replica = new Replica(existing).state();
            }
        }
        UUID stream = replica
                .orElseThrow(() -> new RowtailException(
                        "%s exists and is not a replica, so it is not overwritten. Give another file.".formatted(file)))
                .stream();
        if (!source.database()
                .read(() -> source.ledger().exists() && source.state().stream().equals(stream))) {
            throw new RowtailException(
                    "%s is a replica of another database, so it is not overwritten. Give another file, or delete it first."
                            .formatted(file));
        }
        return true;
    }

    /** SQLite deletes or overwrites whatever has such a name. Beside a database it has done so already. */
    private static void checkSideFile(Path file, String suffix) throws IOException {
        Path side = file.resolveSibling(file.getFileName() + suffix);
        if (file.toFile().length() > 0 || !Files.exists(side)) {
            return;
        }
        if (Files.isRegularFile(side)) {
            try (InputStream in = Files.newInputStream(side)) {
                if (SIDE_FILE_START
                        .matcher(HexFormat.of().formatHex(in.readNBytes(4)))
                        .matches()) {
                    return;
                }
            }
        }
        throw new RowtailException(
                "SQLite would take %s for a side file of %s, and delete it. Give another file.".formatted(side, file));
    }
}
