package io.rowtail.threephase;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Jvm;
import io.rowtail.threephase.changeset.ChangesetWriter;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.PhaseScan;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.sqlite.ProgressHandler;

class CostTest extends Replication {
    /** Counts SQLite's instructions, which unlike time are the same on every run. */
    @ParameterizedTest
    @ValueSource(strings = {"(a, b, phase))", "(phase, a, b)) WITHOUT ROWID", "(a COLLATE NOCASE, phase, b DESC))"})
    void workGrowsWithWhatChangedAndNotWithTheTable(String key) throws Exception {
        application.execute("CREATE TABLE t(a TEXT, b INT, phase, deleted, PRIMARY KEY " + key);
        ThreePhase.setup(source, "t");
        add(1, 1000, 2);
        changeset();
        long small = costOfChanging(1000);
        add(1001, 50_000, 2);
        assertThat(costOfChanging(1000)).isLessThan(small * 11 / 10);
        assertThat(costOfChanging(10_000)).isLessThan(small * 12);
    }

    @Test
    void aChangesetLargerThanTheHeapIsWrittenAndApplied() throws Exception {
        ThreePhase.checkpoint(source, replica);
        application.execute("INSERT INTO docs(id, body) " + numbers(1, 500) + " SELECT i, zeroblob(100000) FROM n");
        assertThat(replicateInSmallHeap()).isEmpty();
        assertThat(Sqlite.query(replica, "SELECT sum(length(body)) FROM docs")).containsExactly("50000000");
    }

    @Test
    void aRowTooLargeForTheHeapIsRefusedAndNotSkipped() throws Exception {
        ThreePhase.checkpoint(source, replica);
        put(1, new byte[20_000_000]);
        assertThat(replicateInSmallHeap())
                .contains("at column body of table docs, in the row with rowid 1. Raise Java's -Xmx");
        changeset();
        assertThat(replicateInSmallHeap()).contains("at a value of 20000000 bytes");
        assertThat(apply()).hasSize(1);
    }

    /** Returns what the process has to say. */
    private String replicateInSmallHeap() throws Exception {
        // In a shared directory the driver can race another JVM to tidy up, and then says so.
        List<String> options = List.of("-Xmx16m", "-Dorg.sqlite.tmpdir=" + folder);
        Process process = Jvm.command(options, CostTest.class, source, changesets, replica)
                .start();
        return new String(process.getErrorStream().readAllBytes(), UTF_8);
    }

    public static void main(String[] args) throws InterruptedException {
        ThreePhase.changeset(Path.of(args[0]), Path.of(args[1]), file -> {});
        ThreePhase.apply(Path.of(args[2]), Path.of(args[1]), file -> {});
    }

    private long costOfChanging(int rows) throws Exception {
        add(1, rows, 0);
        AtomicLong cost = new AtomicLong();
        try (SqlSession database = new SqlSession(source, SqlSession.LOCK_WAIT)) {
            count(database, cost);
            new ChangesetWriter(new SourceDatabase(database, Pace.POLITE), changesets).send(file -> {});
        }
        return cost.get();
    }

    private static void count(SqlSession database, AtomicLong cost) throws SQLException {
        var connection = database.query(
                        "SELECT 1", List.of(), row -> row.getStatement().getConnection())
                .get(0);
        ProgressHandler.setHandler(connection, 100, new ProgressHandler() {
            @Override
            protected int progress() {
                cost.incrementAndGet();
                return 0;
            }
        });
    }

    private void add(int first, int last, int phase) {
        application.execute(
                "INSERT INTO t %s SELECT 'k' || (i %% 2), i, %d, 0 FROM n".formatted(numbers(first, last), phase));
    }

    private static String numbers(int first, int last) {
        return "WITH RECURSIVE n(i) AS (SELECT %d UNION ALL SELECT i + 1 FROM n WHERE i < %d)".formatted(first, last);
    }

    @ParameterizedTest
    @ValueSource(strings = {"(a, b, phase))", "(a, b DESC, phase))", "(a DESC, phase, b)) WITHOUT ROWID"})
    void aSnapshotCostsTheSameForEachRow(String key) throws Exception {
        application.execute("CREATE TABLE t(a TEXT, b INT, phase, deleted, PRIMARY KEY " + key);
        ThreePhase.setup(source, "t");
        add(1, 1000, 2);
        long small = costOfSnapshot(1000);
        add(1001, 10_000, 2);
        assertThat(costOfSnapshot(10_000)).isLessThan(small * 12);
    }

    private long costOfSnapshot(int rows) throws SQLException {
        AtomicLong cost = new AtomicLong();
        try (SqlSession database = new SqlSession(source, SqlSession.LOCK_WAIT)) {
            SourceDatabase steps = new SourceDatabase(database, Pace.POLITE);
            PhaseScan scan = PhaseScan.snapshot(steps, steps.catalog().tables().get("t"), () -> {}, 0);
            count(database, cost);
            List<PhaseScan.Found> found = new ArrayList<>();
            while (!scan.done()) {
                found.addAll(scan.next());
            }
            assertThat(found.stream().map(PhaseScan.Found::change).distinct().count())
                    .isEqualTo(rows);
        }
        return cost.get();
    }
}
