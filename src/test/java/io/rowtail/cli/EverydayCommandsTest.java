package io.rowtail.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.store.CursorFile;
import io.rowtail.store.StoreSummary;
import io.rowtail.testing.Jvm;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EverydayCommandsTest {
    @TempDir
    Path folder;

    private Path db;

    @BeforeEach
    void createDatabase() {
        db = Local.run(folder.resolve("app.db"), """
                PRAGMA journal_mode = WAL;
                CREATE TABLE bugs(id INTEGER PRIMARY KEY, title, email); CREATE INDEX by_title ON bugs(title);
                INSERT INTO bugs VALUES (1, 'Bug', 'a@example.com')""");
    }

    @Test
    void watchShowsMigrationsInTextAndInJsonOnRequest() throws SQLException {
        try (Connection app = Local.connect(db);
                Rowtail text = new Rowtail(folder, "watch", db);
                Rowtail plain = new Rowtail(folder, "watch", db, "--json");
                Rowtail json = new Rowtail(folder, "watch", db, "--json", "--schema")) {
            List.of(text, plain, json).forEach(rowtail -> rowtail.following(1));
            Local.execute(app, """
                    CREATE TABLE tags(a,
                        b);
                    DROP INDEX by_title; ALTER TABLE bugs RENAME title TO name; ALTER TABLE bugs DROP email;
                    PRAGMA user_version = 4; DELETE FROM bugs""");
            assertThat(text.lines(6))
                    .containsExactly(
                            "tx 2  CREATE TABLE tags(a, b)",
                            "tx 3  DROP INDEX by_title",
                            "tx 4  ALTER TABLE bugs  rename column title → name",
                            "tx 5  ALTER TABLE bugs  drop column email",
                            "tx 6  PRAGMA user_version = 4",
                            "tx 7  bugs DELETE rowid=1  id=1, name='Bug'");
            assertThat(plain.lines(2)).hasSize(2).allMatch(line -> line.contains("\"rowid\":1"));
            assertThat(json.lines(4)).startsWith("""
                    {"tx":2,"table":"tags","op":"create","type":"table","name":"tags","sql":"CREATE TABLE tags(a,\\n    b)","columns":["a","b"]}
                    {"tx":2,"op":"commit"}
                    {"tx":3,"table":"bugs","op":"drop","type":"index","name":"by_title","sql":null}
                    {"tx":3,"op":"commit"}""".split("\n", -1));
        }
    }

    @Test
    void diffShowsALostColumnAndIndexAndSaysSoInItsExitCode() throws IOException {
        Path copy = Local.run(
                Files.copy(db, folder.resolve("copy.db")), "DROP INDEX by_title; ALTER TABLE bugs DROP email");
        assertThat(run(0, "diff", db, copy))
                .containsExactly("ALTER TABLE bugs  drop column email", "DROP INDEX by_title");
        assertThat(run(1, "diff", db, copy, "--json", "--exit-code")).isEmpty();
        run(2, "diff", db, folder.resolve("absent.db"), "--exit-code");
    }

    @Test
    void theConnectorsMasksApplyAndAMisspelledOneIsRefused() throws IOException {
        Path config = Files.writeString(folder.resolve("app.json"), """
                {"name": "app", "config": {"topic.prefix": "app", "column.mask.with.3.chars": "bugs.email"}}""");
        Path empty = Files.createFile(folder.resolve("empty.db"));
        assertThat(run(0, "diff", empty, db, "--config", config, "--hide", "column.exclude.list=bugs.title"))
                .containsExactly("CREATE TABLE bugs  id, email", "bugs INSERT rowid=1  id=1, email='***'");
        assertThat(run(0, "diff", empty, db, "--config", config))
                .last()
                .asString()
                .endsWith("title='Bug', email='***'");
        try (Rowtail rowtail = new Rowtail(folder, "watch", db, "--snapshot", "--config", config)) {
            assertThat(rowtail.lines(1)).singleElement().asString().endsWith("id=1, title='Bug', email='***'");
        }
        try (Rowtail rowtail = new Rowtail(folder, "watch", db, "--hide", "column.exclude.list=bugs.emial")) {
            assertThat(rowtail.exitStatus()).isOne();
            assertThat(rowtail.err()).contains("There is no column 'bugs.emial'");
        }
        for (String key :
                List.of("colum.exclude.list", "mask.columns", "cloumn.exclude.list", "row.fitler.t", "rwo.filter.t")) {
            Files.writeString(
                    config, "{\"column.exclude.list\": \"bugs.title\", \"%s\": \"bugs.email\"}".formatted(key));
            try (Rowtail rowtail = new Rowtail(folder, "watch", db, "--config", config)) {
                assertThat(rowtail.exitStatus()).isOne();
                assertThat(rowtail.err()).contains("There is no setting '" + key);
            }
        }
    }

    @Test
    void aBatchCountsAsDeliveredOnlyWhenItsCommandSucceeds() throws IOException {
        Local.run(db, "INSERT INTO bugs(title) SELECT '$(touch injected)' FROM " + Local.series(1999));
        Path state = folder.resolve("state");
        try (Rowtail rowtail = watch(state, "head -n 20 >/dev/null; exit 3")) {
            rowtail.saying("exited with 3. It gets the same batch again in 500 ms");
            rowtail.terminate();
        }
        assertThat(status(state).get("delivered_until").isNull()).isTrue();
        Path got = Files.createFile(folder.resolve("got"));
        try (Rowtail rowtail = watch(state, "if mkdir once 2>/dev/null; then exit 1; fi; cat >>got")) {
            await().until(() -> Files.readAllLines(got).size() >= 2000);
            rowtail.terminate();
        }
        assertThat(Files.readAllLines(got)).hasSize(2000).doesNotHaveDuplicates();
        assertThat(folder.resolve("injected")).doesNotExist();
        assertThat(status(state).get("delivered_until").isTextual()).isTrue();
    }

    private Rowtail watch(Path state, String command) {
        Object[] arguments = {"watch", db, "--json", "--snapshot", "--state", state, "--exec", command};
        return new Rowtail(folder, List.of(), builder -> builder.directory(folder.toFile()), arguments);
    }

    private JsonNode status(Path state) throws IOException {
        return new ObjectMapper()
                .readTree(run(0, "status", db, "--state", state, "--json").get(0));
    }

    @Test
    void pruneRemovesOnlyStoresThatAreChosenAndNotInUse() throws IOException {
        Path stores = folder.resolve(".app.db-rowtail");
        try (Rowtail busy = new Rowtail(folder, "watch", db, "--state", stores.resolve("busy"))) {
            try (Rowtail idle = new Rowtail(
                            folder,
                            "watch",
                            db,
                            "--state",
                            stores.resolve("idle"),
                            "--hide",
                            "column.exclude.list=bugs.email");
                    Rowtail mixed = new Rowtail(folder, "watch", db, "--state", stores.resolve("mixed"))) {
                List.of(busy, idle, mixed).forEach(rowtail -> rowtail.following(1));
            }
            Path mine = Files.writeString(stores.resolve("mixed/notes.txt"), "mine");
            assertThat(stores.resolve("idle/CACHEDIR.TAG"))
                    .content()
                    .startsWith("Signature: 8a477f597d28d172789f06886806bc55");
            assertThat(run(0, "status", db))
                    .satisfiesExactly(
                            line -> assertThat(line).startsWith("STORE  IN USE  SIZE"),
                            line -> assertThat(line).matches("busy +yes +\\d+ KiB .* watch"),
                            line -> assertThat(line).matches("idle +no .*"),
                            line -> assertThat(line).matches("mixed +no .*"));
            run(1, "prune", db, "idle", "busy", "--yes");
            assertThat(run(0, "prune", db, "--all")).hasSize(3).anyMatch(line -> line.startsWith("idle "));
            assertThat(stores.resolve("idle/base")).exists();
            run(0, "prune", db, "--all", "--yes");
            assertThat(stores.toFile().list()).containsExactlyInAnyOrder("busy", "idle", "mixed");
            assertThat(stores.resolve("idle").toFile().list()).containsExactly(".rowtail-contracts");
            assertThat(List.of(mine, stores.resolve("mixed/base"), stores.resolve("busy/base")))
                    .allMatch(Files::exists);

            try (Rowtail mistyped = new Rowtail(folder, "status", db, "--state", folder.resolve("absent"))) {
                assertThat(mistyped.exitStatus()).isEqualTo(1);
                assertThat(mistyped.err()).contains("Check --state");
            }

            // A damaged cursor is reported, and hides no other.
            Files.writeString(stores.resolve("mixed").resolve(CursorFile.fileName("damaged")), "");
            assertThat(run(1, "status", db)).hasSize(3).last().asString().startsWith("mixed ");

            // Verify takes a store's silence for delivery only while that is level.
            await().until(() -> StoreSummary.read(stores.resolve("busy")).get(0).isLevel());
            Files.move(db, folder.resolve("away.db"));
            busy.saying("Waiting for");
            assertThat(StoreSummary.read(stores.resolve("busy"))).allMatch(store -> store.inUse() && !store.isLevel());
        }
    }

    @Test
    void aClosedPipeEndsQuietly() throws IOException {
        for (Object[] arguments : List.of(new Object[] {"doctor", db}, new Object[] {"watch", db, "--snapshot"})) {
            Process process = Jvm.command(List.of(), Main.class, arguments).start();
            process.getInputStream().close();
            assertThat(process.errorReader().lines()).noneMatch(line -> line.matches("(?i).*(output|pipe).*"));
            assertThat(process.onExit().join().exitValue()).isEqualTo(arguments.length == 2 ? 0 : 141);
        }
    }

    private List<String> run(int status, Object... arguments) {
        try (Rowtail rowtail = new Rowtail(folder, arguments)) {
            assertThat(rowtail.exitStatus()).as(rowtail.err()).isEqualTo(status);
            return rowtail.lines();
        }
    }
}
