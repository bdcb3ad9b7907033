package io.rowtail.threephase.changeset;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.RowtailException;
import io.rowtail.support.DurableFiles;
import io.rowtail.threephase.Sqlite;
import io.rowtail.threephase.ThreePhase;
import io.rowtail.threephase.changeset.Crashing.Crash;
import io.rowtail.threephase.table.SourceDatabase;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stops each operation before its first step, then before its second, and so on, while the application writes. */
class CrashTest {
    @TempDir
    Path folder;

    private Random random;
    private Workload workload;
    private Path source;
    private Path replica;
    private Path changesets;
    private int stepsLeft;

    /** Every state that the application has committed. A replica must never show another. */
    private final Set<List<List<String>>> history = new HashSet<>();

    /** Each operation that a crash has cut short, with what the source's ledger and phase 1 then showed. */
    private final Set<String> crashes = new HashSet<>();

    private interface Operation {
        void run(Crashing database) throws Exception;
    }

    @ParameterizedTest
    @CsvSource({"1, WAL, UTF-8", "2, DELETE, UTF-8", "3, WAL, UTF-16be", "4, TRUNCATE, UTF-16le"})
    void sourceReplicaAndPlainTablesStayEqual(long seed, String journalMode, String encoding) throws Exception {
        random = new Random(seed);
        source = folder.resolve("app.db");
        replica = folder.resolve("replica.db");
        changesets = folder.resolve("changesets");
        try (Sqlite application = new Sqlite(source)) {
            application.execute("PRAGMA encoding = '%s'; PRAGMA journal_mode = %s".formatted(encoding, journalMode));
            workload = new Workload(application, random);
            write();
            ThreePhase.checkpoint(source, replica);
            for (int step = 0; step < 30; step++) {
                for (int i = random.nextInt(4); i >= 0; i--) {
                    write();
                }
                crashAt("changeset", step, source, this::changeset);
                crashAt("apply", random.nextInt(5), replica, this::apply);
                checkReplica();
                if (step % 3 == 0) {
                    crashAt(
                            "checkpoint",
                            step / 3,
                            source,
                            database -> Checkpoint.take(new SourceDatabase(database, Crashing.ROW_BY_ROW), replica));
                    checkReplica();
                }
                if (step % 3 == 0 || random.nextBoolean()) {
                    converge(step % 3 == 0);
                }
            }
            converge(false);
            assertThat(crashes)
                    .contains(
                            "changeset SETTLED",
                            "changeset SETTLED with phase 1",
                            "changeset SEALED with phase 1",
                            "changeset DELIVERED with phase 1",
                            "apply",
                            "checkpoint");
            assertThat(application.run("SELECT id FROM docs WHERE phase <> 2 OR deleted"))
                    .isEmpty();
        }
    }

    private void changeset(Crashing database) throws Exception {
        new ChangesetWriter(new SourceDatabase(database, Crashing.ROW_BY_ROW), changesets).send(file -> gap());
    }

    private void apply(Crashing database) throws Exception {
        DurableFiles.createDirectories(changesets);
        new Replica(database).catchUp(changesets, file -> gap());
    }

    private void converge(boolean checkpointMayBeLost) throws Exception {
        write();
        ThreePhase.changeset(source, changesets, file -> {});
        try {
            ThreePhase.apply(replica, changesets, file -> {});
        } catch (RowtailException e) {
            assertThat(checkpointMayBeLost).as(e.getMessage()).isTrue();
            assertThat(e).hasMessageContaining("without changeset");
            ThreePhase.checkpoint(source, replica);
        }
        assertThat(checkReplica()).isEqualTo(workload.checkSource());
    }

    private void crashAt(String name, int step, Path file, Operation operation) throws Exception {
        stepsLeft = step;
        try (Crashing database = new Crashing(file, this::gap)) {
            operation.run(database);
            assertThat(stepsLeft)
                    .as("an operation that finished has not passed its crash")
                    .isNotNegative();
        } catch (Crash expected) {
            assertThat(stepsLeft).as("no step follows the crash").isEqualTo(-1);
            workload.checkSource();
            String where = """
                    SELECT value || iif(EXISTS (SELECT 1 FROM docs WHERE phase = 1 UNION SELECT 1 FROM tags WHERE phase = 1), ' with phase 1', '')
                    FROM _rowtail_ledger WHERE section = 'state' AND name = 'step'""";
            crashes.add(
                    name.equals("changeset")
                            ? name + " " + Sqlite.query(source, where).get(0)
                            : name);
        }
    }

    private void gap() {
        if (stepsLeft-- == 0) {
            throw new Crash();
        }
        workload.checkSource();
        if (random.nextInt(4) == 0) {
            write();
        }
    }

    private void write() {
        workload.write();
        history.add(workload.checkSource());
    }

    private List<List<String>> checkReplica() throws Exception {
        try (Sqlite copy = new Sqlite(replica)) {
            List<List<String>> contents = Workload.contents(copy, "docs", "tags");
            assertThat(history).contains(contents);
            return contents;
        }
    }
}
