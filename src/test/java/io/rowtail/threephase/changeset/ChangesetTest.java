package io.rowtail.threephase.changeset;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import io.rowtail.testing.Jvm;
import io.rowtail.threephase.Replication;
import io.rowtail.threephase.Sqlite;
import io.rowtail.threephase.ThreePhase;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangesetTest extends Replication {
    private static final String JAM =
            "CREATE TRIGGER jam BEFORE UPDATE ON docs WHEN new.phase = 2 BEGIN SELECT RAISE(%s); END";

    @Test
    void aSmallEditToAWideRowIsSentAsADelta() throws Exception {
        byte[] body = new byte[32_000];
        new Random(1).nextBytes(body);
        put(1, body);
        ThreePhase.checkpoint(source, replica);
        body[777]++;
        put(1, body);
        assertThat(Files.size(changeset().get(0))).isLessThan(320);
        apply();
        assertThat(Sqlite.query(replica, "SELECT hex(body) FROM docs"))
                .isEqualTo(application.run("SELECT hex(?)", body));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16le", "UTF-16be"})
    void everyKindOfValueArrivesUnalteredInKeysAndColumns(String encoding) throws Exception {
        Path other = folder.resolve("other.db");
        try (Sqlite odd = new Sqlite(other)) {
            odd.execute("""
                    PRAGMA encoding = '%s';
                    CREATE TABLE "t""%%s ;"("k %%d", v, twice AS (length(v) * 2) STORED, once AS (1), Deleted, PHASE, PRIMARY KEY (phase, "k %%d"));
                    CREATE TABLE samples(v);
                    INSERT INTO samples VALUES (1), (2.0), (0.1), (9e999), (-9223372036854775808), (''), (x''), (x'00ff'), ('a' || char(0) || 'b'),
                        (char(65279, 65535, 128512)), (CAST(x'd8d8d8d8' AS TEXT)), (CAST(x'fffe4100' AS TEXT)), (NULL);
                    """.formatted(encoding));
            String table = "\"t\"\"%s ;\"";
            ThreePhase.checkpoint(other, replica);
            for (int shift = 0; shift < 3; shift++) {
                odd.run(
                        "INSERT INTO " + table
                                + " SELECT a.v, b.v, NULL, 0 FROM samples a, samples b WHERE a.v NOT NULL AND b.rowid = (a.rowid + ?) % 13 + 1",
                        shift);
                ThreePhase.changeset(other, changesets, file -> {});
                apply();
                try (Sqlite copy = new Sqlite(replica)) {
                    String query = "SELECT typeof(\"k %d\"), hex(\"k %d\"), typeof(v), hex(v), twice, phase FROM "
                            + table + " ORDER BY 1, 2";
                    assertThat(copy.run(query)).hasSize(12).isEqualTo(odd.run(query));
                }
            }
        }
    }

    @Test
    void rowsThatEndAsTheyBeganAddNothingToAChangeset() throws Exception {
        put(1, "same");
        changeset();
        put(1, "same");
        put(2, "brief");
        delete(2);
        changeset();
        ChangesetFile empty = new ChangesetFile(changesets, 2);
        try (var in = empty.open()) {
            empty.readHeader(in);
            assertThat(in.readAllBytes()).hasSize(5).startsWith((byte) '.');
        }
        assertThat(changeset()).isEmpty();
        assertThat(application.run("SELECT id, phase FROM docs")).containsExactly("1|2");
    }

    @Test
    void aDeliveredChangesetIsFinishedUnchangedBeforeTheNext() throws Exception {
        String text = "a value that is long enough for a delta to pay, in version ";
        put(1, text + 1);
        ThreePhase.checkpoint(source, replica);
        put(1, text + 2);
        application.execute(JAM.formatted("ABORT, 'jammed'"));
        assertRefused(this::changeset, "jammed");
        Path delivered = apply().get(0);
        byte[] bytes = Files.readAllBytes(delivered);
        application.execute("DROP TRIGGER jam");
        put(1, text + 3);

        assertThat(changeset()).containsExactly(delivered, changesets.resolve("0000000003.changeset"));
        assertThat(delivered).hasBinaryContent(bytes);
        assertThat(apply()).hasSize(1);
        assertThat(replicated()).containsExactly("1|" + text + 3);
    }

    @Test
    void nothingIsCleanedUpUntilTheFileIsWritten() throws Exception {
        ThreePhase.checkpoint(source, replica);
        put(1, "kept");
        Path obstacle = Files.createDirectories(changesets.resolve("0000000002.changeset"));
        assertRefused(this::changeset, "Cannot write a changeset");
        assertThat(application.run("SELECT phase FROM docs")).containsExactly("1");
        Files.delete(obstacle);
        changeset();
        apply();
        assertThat(replicated()).containsExactly("1|kept");
    }

    @Test
    void aTriggerThatSwallowsTheMoveIsAnErrorAndNoHang() {
        put(1, "a");
        application.execute(JAM.formatted("IGNORE"));
        assertRefused(this::changeset, "cannot leave phase 1");
    }

    @Test
    void filesAreAsPrivateAsTheDatabaseAndDraftsAreRemoved() throws Exception {
        Files.setPosixFilePermissions(source, PosixFilePermissions.fromString("rw-r-----"));
        Files.createFile(Files.createDirectories(changesets).resolve(".changeset.999999999.17.rowtail-draft"));
        put(1, "a");
        List<Path> written = changeset();
        Files.setPosixFilePermissions(Files.createFile(replica), PosixFilePermissions.fromString("rw-r--r--"));
        ThreePhase.checkpoint(source, replica);
        assertThat(changesets.toFile().list()).containsExactly("0000000001.changeset");
        for (Path file : List.of(written.get(0), replica)) {
            assertThat(Files.getPosixFilePermissions(file)).isEqualTo(Files.getPosixFilePermissions(source));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INSERT INTO docs VALUES (NULL, 1, 0, 0)   | NULL in its key
            INSERT INTO docs VALUES (5, 1, 3, 0)      | a phase other than
            INSERT INTO docs VALUES (5, 1, NULL, 0)   | a phase other than
            INSERT INTO docs VALUES (5, 1, 0, 'true') | not a number
            """)
    void rowsThatBreakThePatternAreRefusedAndKept(String insert, String problem) throws Exception {
        for (int indexed = 0; indexed < 2; indexed++) {
            application.execute(insert);
            assertRefused(this::changeset, problem);
            assertRefused(() -> ThreePhase.checkpoint(source, replica), problem);
            assertThat(application.run("DELETE FROM docs RETURNING body")).containsExactly("1");
            changeset();
        }
    }

    @Test
    void aDirectoryIsNotSharedWithAnotherDatabaseOrHistory() throws Exception {
        put(1, "a");
        changeset();
        Path backup = folder.resolve("backup.db");
        application.run("VACUUM INTO ?", backup.toString());
        put(1, "b");
        changeset();
        source = backup;
        try (Sqlite restored = new Sqlite(backup)) {
            restored.execute("INSERT INTO docs(id, body) VALUES (1, 'c')");
            assertRefused(this::changeset, "restored from a backup");
            restored.execute("DROP TABLE _rowtail_ledger");
            assertRefused(this::changeset, "another database");
        }
    }

    @Test
    void filesThatAreNoSourceAreRefused() throws Exception {
        ThreePhase.checkpoint(source, replica);
        source = replica;
        assertRefused(this::changeset, "is a replica");
        source = folder.resolve("missing.db");
        assertRefused(this::changeset, "does not exist");
        assertThat(source).doesNotExist();
        Files.createFile(source);
        assertRefused(this::changeset, "has no three-phase table");
        Files.writeString(source, "not a database ".repeat(99));
        assertRefused(this::changeset, "is not a SQLite database");
        source = folder;
        assertRefused(this::changeset, "is not a file");
    }

    @Test
    void aLockedDatabaseIsLeftAsItWas() throws Exception {
        put(1, "a");
        try (SqlSession database = new SqlSession(source, Duration.ZERO)) {
            ChangesetWriter outbox = new ChangesetWriter(new SourceDatabase(database, Pace.POLITE), changesets);
            application.execute("BEGIN EXCLUSIVE");
            assertThatThrownBy(() -> outbox.send(file -> {})).isInstanceOf(ConflictException.class);
            application.execute("COMMIT");
            outbox.send(file -> {});
        }
        assertThat(application.run("SELECT phase FROM docs")).containsExactly("2");
    }

    @Test
    void filesAreNotOpenedToAnotherGroup() throws Exception {
        try {
            Files.setAttribute(source, "unix:gid", 12345);
        } catch (FileSystemException e) {
            abort("This account cannot give a file to another group.");
        }
        put(1, "a");
        assertThat(Files.getAttribute(changeset().get(0), "unix:gid")).isEqualTo(12345);
    }

    @Test
    void aUniqueIndexThatIsAddedLaterIsRefused() throws Exception {
        changeset();
        application.execute("CREATE UNIQUE INDEX late ON docs(body)");
        assertRefused(this::changeset, "UNIQUE on (body)");
    }

    @Test
    void aRunThatIsOvertakenDoesNotBlameABackup() throws Exception {
        ThreePhase.checkpoint(source, replica);
        put(1, "a");
        try (SqlSession database = new SqlSession(source, SqlSession.LOCK_WAIT)) {
            SourceDatabase slow = new SourceDatabase(database, Pace.POLITE);
            LedgerState sealed = slow.seal();
            put(1, "b");
            assertThat(changeset()).hasSize(2);
            assertRefused(() -> new ChangesetWriter(slow, changesets).deliver(sealed), "Another Rowtail took over");
        }
    }

    @Test
    void theDraftOfARunningProcessIsLeftAlone() throws Exception {
        Path file = changesets.resolve("0000000001.changeset");
        try (StagedFile draft = new StagedFile(file, source)) {
            put(1, "a");
            Process other = Jvm.command(List.of(), ChangesetTest.class, source, changesets)
                    .start();
            assertThat(other.waitFor()).isZero();
            assertThat(draft.path).exists();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        ThreePhase.changeset(Path.of(args[0]), Path.of(args[1]), file -> {});
    }
}
