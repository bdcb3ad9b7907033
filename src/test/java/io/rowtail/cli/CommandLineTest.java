package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class CommandLineTest {
    private static final String USERS =
            "CREATE TABLE users(id INTEGER PRIMARY KEY, plan); INSERT INTO users VALUES (1, 'free');";

    @AutoClose
    static final Application APP = new Application();

    @TempDir
    Path folder;

    @Test
    void watchPrintsForPeopleAndResumesAfterBeingStopped() {
        Path db = APP.create(folder.resolve("app.db"), USERS);
        Object[] watch = {"watch", db, "--snapshot", "--table", "USERS", "--state", folder.resolve("state")};
        try (Rowtail rowtail = new Rowtail(folder, watch).following(1)) {
            APP.execute(db, "UPDATE users SET plan = 'pro'; INSERT INTO users VALUES (2, 'it''s' || char(10, 27))");
            assertThat(rowtail.lines(3))
                    .containsExactly(
                            "tx 1 (snapshot)  users INSERT rowid=1  id=1, plan='free'",
                            "tx 2  users UPDATE rowid=1  plan: 'free' → 'pro'",
                            "tx 3  users INSERT rowid=2  id=2, plan='it''s\\n\\u001b'");
            rowtail.terminate();
        }
        APP.execute(db, "DELETE FROM users WHERE id = 1");
        APP.disconnect(db);
        try (Rowtail rowtail = new Rowtail(folder, watch)) {
            assertThat(rowtail.lines(1)).containsExactly("tx 4 (catch-up)  users DELETE rowid=1  id=1, plan='pro'");
        }
    }

    @Test
    void onATerminalWatchGoesOnWhileItHasNoProgressToShow() {
        Path db = APP.create(folder.resolve("app.db"), USERS);
        List<String> onTerminal = List.of("-Drowtail.terminal.stderr=true");
        // Each interval outlasts the pause before progress is first drawn, and the last row comes after one.
        try (Rowtail rowtail = new Rowtail(folder, onTerminal, builder -> builder, "watch", db, "--interval", "500")) {
            rowtail.saying("following");
            for (int row = 1; row <= 3; row++) {
                APP.execute(db, "INSERT INTO users (plan) VALUES ('pro')");
                assertThat(rowtail.lines(row)).hasSize(row);
            }
        }
    }

    @Test
    void onlyVerboseShowsTheEnginesLogAndOnlyOnStderr() {
        Path db = APP.create(folder.resolve("app.db"), USERS + "CREATE TABLE other(b)");
        try (Rowtail quiet = new Rowtail(folder, "watch", db, "--table", "users").following(1);
                Rowtail verbose = new Rowtail(folder, "watch", db, "--table", "users", "--verbose").following(1)) {
            APP.execute(db, "INSERT INTO other VALUES (randomblob(2000000)); DELETE FROM users");
            verbose.saying("rowtail: Folding the journal");
            assertThat(verbose.lines(1)).hasSize(1).isEqualTo(quiet.lines(1));
            assertThat(quiet.err()).isEqualTo("rowtail: following " + db + "\n");
        }
    }

    @Test
    void afterKillDashNineATransactionIsRepeatedIdentically() {
        Path db = APP.create(folder.resolve("app.db"), "CREATE TABLE t AS SELECT i FROM " + Local.series(200_000));
        Object[] watch = {"watch", db, "--json", "--snapshot", "--state", folder.resolve("state")};
        List<String> first;
        try (Rowtail rowtail = new Rowtail(folder, watch)) {
            first = rowtail.lines(1);
        }
        APP.execute(db, "DELETE FROM t WHERE i = 1");
        try (Rowtail rowtail = new Rowtail(folder, watch)) {
            List<String> second = rowtail.lines(200_001);
            assertThat(second.subList(0, first.size())).isEqualTo(first);
            assertThat(second.get(200_000))
                    .endsWith("\"op\":\"delete\",\"rowid\":1,\"before\":{\"i\":1},\"after\":null}");
        }
    }

    @Test
    void severalDatabasesAreNamedAndCountOnce() throws IOException {
        Path a = APP.create(folder.resolve("a.db"), USERS);
        Path b = APP.create(folder.resolve("b.db"), USERS);
        Path link = Files.createSymbolicLink(folder.resolve("link.db"), a);
        try (Rowtail rowtail =
                new Rowtail(folder, "watch", a, b, link, "--json", "--state", folder.resolve("state")).following(2)) {
            APP.execute(a, "DELETE FROM users");
            rowtail.lines(1);
            APP.execute(b, "DELETE FROM users");
            String rest = "\",\"tx\":2,\"table\":\"users\",\"op\":\"delete\",\"rowid\":1,"
                    + "\"before\":{\"id\":1,\"plan\":\"free\"},\"after\":null}";
            assertThat(rowtail.lines(2)).containsExactly("{\"db\":\"" + a + rest, "{\"db\":\"" + b + rest);
        }
    }

    @Test
    void diffPrintsEveryKindOfValueAsJson() throws IOException {
        Path after = Local.run(folder.resolve("new.db"), """
                CREATE TABLE "é"(k PRIMARY KEY, a, b, c, d, e, f, g) WITHOUT ROWID;
                INSERT INTO "é" VALUES (1, 2.0, 2e23, -9e999, x'00ff', CAST(x'ff' AS TEXT), '"🙂', NULL)""");
        try (Rowtail rowtail =
                new Rowtail(folder, "diff", Files.createFile(folder.resolve("old.db")), after, "--json")) {
            assertThat(rowtail.exitStatus()).isZero();
            assertThat(rowtail.lines()).containsExactly("""
                    {"table":"é","op":"insert","rowid":null,"before":null,"after":{"k":1,"a":2.0,"b":2.0E23,\
                    "c":-9e999,"d":{"$blob":"00ff"},"e":{"$text":"ff"},"f":"\\"🙂","g":null}}""");
        }
    }

    @Test
    void anUnknownTableIsAnErrorAndBadUsageAnother() {
        Path db = APP.create(folder.resolve("app.db"), USERS);
        assertFails(
                new Rowtail(folder, "watch", db, "--table", "user"),
                "There is no table 'user' to capture; choose among users.");
        try (Rowtail rowtail = new Rowtail(folder, "watch", db, "--interval", "-5")) {
            assertThat(rowtail.exitStatus()).isEqualTo(2);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFailedWriteToStdoutIsAnError() {
        Path db = APP.create(folder.resolve("app.db"), USERS);
        assertFails(
                new Rowtail(
                        folder,
                        List.of(),
                        builder -> builder.redirectOutput(new File("/dev/full")),
                        "watch",
                        db,
                        "--snapshot"),
                "Cannot write to standard output");
    }

    @Test
    void aNativeLibraryThatCannotLoadIsAClearError() {
        Path db = Local.run(folder.resolve("app.db"), USERS);
        assertFails(
                new Rowtail(
                        folder,
                        List.of("-Dorg.sqlite.tmpdir=" + db, "-Djava.library.path=" + db),
                        builder -> builder,
                        "diff",
                        db,
                        db),
                "SQLite's native library cannot be loaded from " + db);
    }

    @Test
    void aRowOverTheLimitStopsTheStreamAndIsNotSkipped() {
        Path db = APP.create(
                folder.resolve("app.db"),
                "CREATE TABLE t(id, photo, note); INSERT INTO t VALUES (1, 1, 1), (2, zeroblob(5e6), 2)");
        Object[] watch = {"watch", db, "--json", "--snapshot", "--state", folder.resolve("state")};
        assertFails(
                new Rowtail(folder, List.of("-Xmx64m"), builder -> builder, watch),
                "In table t, the row with rowid 2 has 5000009 bytes, most of them in column photo");
        try (Rowtail rowtail = new Rowtail(folder, List.of("-Xmx90m"), builder -> builder, watch)) {
            assertThat(rowtail.lines(2).get(1)).hasSizeGreaterThan(10_000_000);
        }
    }

    @Test
    void aStateDirectoryWithForeignContentIsRefused() throws IOException {
        Path db = APP.create(folder.resolve("app.db"), USERS);
        Path state = Files.createDirectory(folder.resolve("state"));
        Path mine = Files.writeString(state.resolve("synced"), "mine");
        assertFails(new Rowtail(folder, "watch", db, "--state", state), state + " holds synced");
        assertFails(new Rowtail(folder, "watch", db, db, "--state", state), state + " holds synced");
        assertThat(mine).hasContent("mine");
    }

    @Test
    void aFullTextTableIsReportedWhenNamedAndAViewSaysWhatItIs() throws IOException {
        Path db = APP.create(folder.resolve("app.db"), """
                CREATE VIRTUAL TABLE docs USING fts4(body); INSERT INTO docs VALUES ('hi');
                CREATE VIEW recent AS SELECT * FROM docs""");
        try (Rowtail rowtail = new Rowtail(folder, "watch", db, "--table", "Docs").following(1)) {
            APP.execute(db, "UPDATE docs SET body = 'ho'");
            assertThat(rowtail.lines(1)).singleElement().asString().endsWith("docs UPDATE rowid=1  body: 'hi' → 'ho'");
        }
        Path empty = Files.createFile(folder.resolve("empty.db"));
        try (Rowtail rowtail = new Rowtail(folder, "diff", empty, db, "--table", "docs")) {
            assertThat(rowtail.lines(2))
                    .containsExactly("CREATE VIRTUAL TABLE docs USING fts4(body)", "docs INSERT rowid=1  body='ho'");
        }
        assertFails(new Rowtail(folder, "diff", empty, db, "--table", "RECENT"), "recent is a view");
    }

    private static void assertFails(Rowtail started, String message) {
        try (Rowtail rowtail = started) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("rowtail: " + message);
        }
    }
}
