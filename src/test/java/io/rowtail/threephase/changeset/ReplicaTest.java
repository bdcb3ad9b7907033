package io.rowtail.threephase.changeset;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.threephase.Replication;
import io.rowtail.threephase.Sqlite;
import io.rowtail.threephase.ThreePhase;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReplicaTest extends Replication {
    @BeforeEach
    void takeCheckpoint() {
        put(1, "one");
        put(2, "two");
        ThreePhase.checkpoint(source, replica);
    }

    @Test
    void aCheckpointKeepsEachRowsLatestVersionUnlessDeleted() throws Exception {
        application.execute("""
                INSERT INTO docs VALUES (1, 'old', 1, 0), (1, 'new', 0, 0), (2, NULL, 1, 1), (3, NULL, 1, 1), (3, 'back', 0, 0),
                    (4, 'gone', 1, 0), (4, NULL, 0, 1)""");
        assertThat(ThreePhase.checkpoint(source, replica)).isEqualTo(2);
        for (Path file : new Path[] {source, replica}) {
            assertThat(Sqlite.query(file, "SELECT * FROM docs ORDER BY id")).containsExactly("1|new|2|0", "3|back|2|0");
        }
    }

    @Test
    void changesetsAreAppliedOnce() throws Exception {
        put(1, null);
        changeset();
        delete(2);
        changeset();
        assertThat(apply()).hasSize(2);
        assertThat(apply()).isEmpty();
        assertThat(replicated()).containsExactly("1|null");
    }

    @Test
    void anotherCheckpointLeavesAGapUntilItIsTaken() throws Exception {
        put(1, "sent");
        changeset();
        put(2, "hidden");
        ThreePhase.checkpoint(source, folder.resolve("second.db"));
        put(3, "later");
        changeset();
        assertRefused(this::apply, "without changeset 3", "checkpoint is needed");
        assertThat(replicated()).containsExactly("1|sent", "2|two");

        try (Sqlite reader = new Sqlite(replica)) {
            ThreePhase.checkpoint(source, replica);
            assertThat(apply()).isEmpty();
            assertThat(reader.run("SELECT body FROM docs ORDER BY id")).containsExactly("sent", "hidden", "later");
        }
    }

    @Test
    void aCopyMadeAtAnyStepOfAChangesetIsAReadyReplica() throws Exception {
        for (int step = 0; step < 4; step++) {
            put(1, step);
            put(2, step);
            try (SqlSession database = new SqlSession(source, SqlSession.LOCK_WAIT)) {
                SourceDatabase steps = new SourceDatabase(database, Crashing.ROW_BY_ROW);
                assertThat(steps.hasWork()).isTrue();
                LedgerState state = steps.seal();
                for (int i = 0; i < step; i++) {
                    state = state.step() == LedgerState.Step.SETTLED ? steps.seal() : settled(steps, state);
                }
                database.copyTo(replica);
            }
            try (SqlSession copy = new SqlSession(replica, SqlSession.LOCK_WAIT)) {
                Checkpoint.makeReplica(new SourceDatabase(copy, Pace.POLITE));
            }
            changeset();
            apply();
            assertThat(replicated()).containsExactly("1|" + step, "2|" + step);
        }
    }

    private static LedgerState settled(SourceDatabase steps, LedgerState state) {
        steps.settle(state);
        return state;
    }

    @Test
    void aDamagedFileIsRefusedWhereverTheDamageIs() throws Exception {
        put(1, "changed");
        Path file = changeset().get(0);
        byte[] whole = Files.readAllBytes(file);
        for (int at = 0; at < whole.length; at++) {
            byte[] flipped = whole.clone();
            flipped[at] ^= 1;
            for (byte[] damaged : new byte[][] {flipped, Arrays.copyOf(whole, at)}) {
                Files.write(file, damaged);
                assertRefused(this::apply, file.toString());
            }
        }
        assertThat(replicated()).containsExactly("1|one", "2|two");
    }

    @Test
    void aReplicaThatWasWrittenToTakesNoPartOfTheChangeset() throws Exception {
        Sqlite.query(replica, "UPDATE docs SET body = 'tampered' WHERE id = 2");
        put(1, "changed");
        put(2, "changed");
        changeset();
        assertRefused(this::apply, "not the one which", "checkpoint is needed");
        assertThat(replicated()).containsExactly("1|one", "2|tampered");
    }

    @Test
    void aNewColumnNeedsTheSameColumnInTheReplica() throws Exception {
        String alter = "ALTER TABLE docs ADD COLUMN extra DEFAULT 7";
        application.execute(alter);
        put(1, "changed");
        changeset();
        assertRefused(this::apply, "other three-phase tables or columns");
        Sqlite.query(replica, alter);
        assertThat(apply()).hasSize(1);
    }

    @Test
    void triggersRunAtTheSourceAlone() throws Exception {
        application.execute(
                "CREATE TRIGGER count AFTER INSERT ON docs BEGIN REPLACE INTO docs(id, body) VALUES (0, new.id); END");
        ThreePhase.checkpoint(source, replica);
        put(3, "three");
        changeset();
        apply();
        assertThat(replicated()).containsExactly("0|3", "1|one", "2|two", "3|three");
    }

    @Test
    void changesetsOfAnotherHistoryOrDatabaseAreRefused() throws Exception {
        Path backup = folder.resolve("backup.db");
        application.run("VACUUM INTO ?", backup.toString());
        put(1, "lost in the restore");
        changeset();
        apply();
        source = backup;
        changesets = folder.resolve("after the restore");
        for (int id = 3; id < 5; id++) {
            Sqlite.query(source, "INSERT INTO docs(id) VALUES (%d)".formatted(id));
            changeset();
            assertRefused(this::apply, "another history");
        }
        Sqlite.query(source, "DROP TABLE _rowtail_ledger");
        Files.delete(replica);
        ThreePhase.checkpoint(source, replica);
        assertRefused(this::apply, "another database");
    }

    @Test
    void onlyAReplicaIsOverwrittenOrAppliedTo() throws Exception {
        put(1, "unsent");
        Path notes = Files.writeString(folder.resolve("notes.txt"), "keep me ".repeat(99));
        assertRefused(() -> ThreePhase.checkpoint(source, source), "is not a replica");
        assertRefused(() -> ThreePhase.checkpoint(source, folder), "is not a replica");
        assertRefused(() -> ThreePhase.checkpoint(source, notes), "is not a SQLite database");
        assertRefused(() -> ThreePhase.checkpoint(source, notes.resolve("replica.db")), "is not a directory");
        assertRefused(() -> ThreePhase.apply(source, folder, file -> {}), "is not a replica");
        assertRefused(this::apply, "is not a directory");
        assertThat(application.run("SELECT body FROM docs WHERE phase = 0")).containsExactly("unsent");
    }

    @Test
    void theReplicaOfALostDatabaseIsNotOverwrittenFromItsSuccessor() throws Exception {
        application.execute("DROP TABLE _rowtail_ledger; DELETE FROM docs");
        assertRefused(() -> ThreePhase.checkpoint(source, replica), "replica of another database");
        assertThat(replicated()).containsExactly("1|one", "2|two");
    }

    @Test
    void aSideFileIsNotOverwritten() {
        application.run("PRAGMA journal_mode = TRUNCATE");
        put(1, "leaves an empty journal");
        Path journal = Path.of(source + "-journal");
        assertRefused(() -> ThreePhase.checkpoint(source, journal), "side file");
        assertThat(journal).isEmptyFile();
    }

    @Test
    void aFileThatAppearsDuringTheCheckpointIsNotOverwritten() throws Exception {
        Path late = folder.resolve("late.db");
        try (SqlSession database = new SqlSession(source, SqlSession.LOCK_WAIT) {
            @Override
            public void copyTo(Path target) {
                super.copyTo(target);
                application.run("VACUUM INTO ?", late.toString());
            }
        }) {
            assertRefused(() -> Checkpoint.take(new SourceDatabase(database, Pace.POLITE), late), "is not a replica");
        }
    }

    @Test
    void aTableThatWasMadeAnewNeedsACheckpoint() throws Exception {
        String definition = application
                .run("SELECT sql FROM sqlite_schema WHERE name = 'docs'")
                .get(0);
        application.execute("DROP TABLE docs; " + definition);
        put(3, "three");
        changeset();
        assertRefused(this::apply, "checkpoint is needed");
    }

    @Test
    void aRowThatTheReplicaAlreadyHasNeedsACheckpoint() throws Exception {
        Sqlite.query(replica, "INSERT INTO docs VALUES (3, 'stray', 2, 0)");
        put(3, "three");
        changeset();
        assertRefused(this::apply, "checkpoint is needed");
    }

    @Test
    void aStableRowThatIsMarkedDeletedIsNoRow() throws Exception {
        application.execute("INSERT INTO docs VALUES (3, 'imported', 2, 1)");
        ThreePhase.checkpoint(source, replica);
        assertThat(replicated()).containsExactly("1|one", "2|two");
        put(3, "back");
        changeset();
        apply();
        assertThat(replicated()).containsExactly("1|one", "2|two", "3|back");
    }

    @Test
    void aCheckpointSparesAFileThatHasTheNameOfItsSideFileAndALinkToNothing() throws Exception {
        Path diary = Files.writeString(folder.resolve("travel-journal"), "Day one");
        assertRefused(() -> ThreePhase.checkpoint(source, folder.resolve("travel")), "travel-journal");
        assertThat(diary).hasContent("Day one");

        Path link = Files.createSymbolicLink(folder.resolve("link.db"), folder.resolve("unmounted/replica.db"));
        assertRefused(() -> ThreePhase.checkpoint(source, link), "is not overwritten");
        assertThat(link).isSymbolicLink();
    }
}
