package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.support.Threads;
import io.rowtail.testing.Jvm;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The command line in a heap of 32 MiB, where a row may have just under 2. */
class LargeRowsTest {
    private static final int BYTES = 2_000_000;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void valuesThatGrowWhenPrintedFitTheHeap(boolean json) throws IOException {
        Path before = Local.run(folder.resolve("old.db"), """
                CREATE TABLE t(v); INSERT INTO t VALUES
                    (printf('%%.%1$dc', char(1)) || '€'), (zeroblob(%1$d)), (CAST(zeroblob(%1$d) || x'ff' AS TEXT))""".formatted(BYTES));
        Path after = Local.run(
                Files.copy(before, folder.resolve("new.db")),
                "UPDATE t SET v = 'a' || printf('%%.%dc', '🙂') || printf('%%.%dc', char(2))"
                        .formatted(10_000, BYTES - 40_000));
        String fresh = "a" + "🙂".repeat(10_000) + "\\u0002".repeat(BYTES - 40_000);
        String line = json
                ? "{\"table\":\"t\",\"op\":\"update\",\"rowid\":%d,\"before\":{\"v\":%s},\"after\":{\"v\":\"%s\"}}"
                : "t UPDATE rowid=%d  v: %s → '%s'";
        List<String> old = List.of(
                (json ? "\"%s€\"" : "'%s€'").formatted("\\u0001".repeat(BYTES)),
                (json ? "{\"$blob\":\"%s\"}" : "x'%s'").formatted("00".repeat(BYTES)),
                (json ? "{\"$text\":\"%sff\"}" : "CAST(x'%sff' AS TEXT)").formatted("00".repeat(BYTES)));

        try (Rowtail rowtail = small("diff", before, after, json ? "--json" : "--table=t")) {
            assertThat(rowtail.exitStatus()).as(rowtail::err).isZero();
            List<String> lines = rowtail.lines();
            assertThat(lines.size()).isEqualTo(3);
            for (int i = 0; i < 3; i++) {
                assertThat(lines.get(i).equals(line.formatted(i + 1, old.get(i), fresh)))
                        .as("line %d, which is too long to show", i)
                        .isTrue();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {4096, 1024})
    void aVacuumPassesOverUnchangedRowsAboveTheLimitButNotAChangedOne(int pageSize) throws IOException {
        Path before = Local.run(folder.resolve("old.db"), """
                CREATE TABLE filler AS SELECT zeroblob(50000);
                CREATE TABLE a(k INTEGER PRIMARY KEY, v); INSERT INTO a VALUES (7, zeroblob(3e6));
                CREATE TABLE b(v, k TEXT PRIMARY KEY); INSERT INTO b VALUES (randomblob(3e6), 'x'), (1, 'y');
                CREATE TABLE c(v, k PRIMARY KEY) WITHOUT ROWID; INSERT INTO c VALUES (randomblob(3e6), 'x');
                DROP TABLE filler""");
        Path after = Local.run(
                Files.copy(before, folder.resolve("new.db")),
                "UPDATE b SET v = 2 WHERE k = 'y'; UPDATE b SET rowid = 9 WHERE k = 'x'; PRAGMA page_size = %d; VACUUM"
                        .formatted(pageSize));
        try (Rowtail rowtail = small("diff", before, after)) {
            assertThat(rowtail.exitStatus()).as(rowtail::err).isZero();
            assertThat(rowtail.lines()).containsExactly("b UPDATE rowid=2  v: 1 → 2");
        }

        Local.run(after, "UPDATE a SET v = CAST(zeroblob(2999999) || x'01' AS BLOB)");
        try (Rowtail rowtail = small("diff", before, after)) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("In table a, the row with rowid 7 has");
        }
        try (Rowtail rowtail = small("diff", before, after, "--hide=column.mask.hash.MD5.with.salt.s=a.k")) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("In table a, a row has");
        }
    }

    @Test
    void aChangesetNamesTheRowThatIsTooLarge() {
        Path db = Local.run(folder.resolve("app.db"), """
                CREATE TABLE t(id, v, phase, deleted, PRIMARY KEY (id, phase));
                INSERT INTO t(rowid, id, v, phase) VALUES (77, 1, zeroblob(3e6), 0)""");
        try (Rowtail rowtail = small("three-phase", "changeset", db, folder.resolve("changesets"))) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("column v of table t, in the row with rowid 77");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"thread", "pool"})
    void aFatalErrorOnAnyThreadEndsTheWatch(String where) throws Exception {
        Path db = Local.run(folder.resolve("app.db"), "PRAGMA journal_mode = WAL; CREATE TABLE t(a)");
        Path err = folder.resolve("err");
        Process process = Jvm.command(List.of(), Doomed.class, where, db)
                .redirectError(err.toFile())
                .start();
        try {
            await().until(() -> Files.readString(err).contains("following"));
            process.getOutputStream().close();
            assertThat(process.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(process.exitValue()).isOne();
            assertThat(err).content().contains("rowtail: Out of memory");
        } finally {
            process.destroyForcibly();
        }
    }

    /** Watches a database, and runs out of memory on another thread when its input ends. */
    static final class Doomed {
        private Doomed() {}

        public static void main(String[] args) {
            Runnable fatal = () -> {
                new Scanner(System.in, StandardCharsets.UTF_8).forEachRemaining(word -> {});
                throw new OutOfMemoryError("Java heap space");
            };
            if (args[0].equals("pool")) {
                Threads.pool("doomed", 1).execute(fatal);
            } else {
                new Thread(fatal).start();
            }
            Main.main(new String[] {"watch", args[1]});
        }
    }

    private Rowtail small(Object... arguments) {
        return new Rowtail(folder, List.of("-Xmx32m"), builder -> builder, arguments);
    }
}
