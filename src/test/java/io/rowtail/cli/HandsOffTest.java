package io.rowtail.cli;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.agent.TestAgent;
import io.rowtail.connect.TaskDriver;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.testing.Contents;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rowtail runs in a process of its own, and this one is an application that opens a connection for each request. */
class HandsOffTest {
    private static final Path STRACE = Path.of("/usr/bin/strace");
    private static final String CALLS =
            "/write|trunc|fallocate|unlink|rename|^open|mmap|copy_file|sendfile|splice|fcntl|stat";
    private static final List<String> MODES = List.of("WAL", "DELETE", "TRUNCATE", "PERSIST", "MEMORY", "OFF");
    private static final Pattern APPLICATION_FILE = Pattern.compile("/data/[A-Z]+\\.db(-wal|-shm|-journal)?[\">]");
    /** What is written to a descriptor may name any file. */
    private static final Pattern DATA = Pattern.compile("^(\\w*write\\w*\\(\\d+<[^>]*>).*");

    private static final Pattern HARMLESS = Pattern.compile("(\\w*stat\\w*|fcntl)\\(.*|open(?!.*O_(TRUNC|CREAT)).*");
    private static final String TABLE = "CREATE TABLE log(id INTEGER PRIMARY KEY, v); CREATE INDEX by_v ON log(v)";

    @TempDir
    Path folder;

    private int requests;

    @Test
    void noCommandWritesTheApplicationsFilesInAnyJournalMode() throws Exception {
        assumeTrue(Files.isExecutable(STRACE), "Tracing needs strace.");
        Path data = Files.createDirectory(folder.resolve("data"));
        MODES.forEach(mode -> Local.run(database(mode), "PRAGMA journal_mode = " + mode + ";" + TABLE));
        String glob = "--glob=" + data.resolve("*.db");
        Object[] all = MODES.stream().map(this::database).toArray();

        for (Object[] watch : List.of(new Object[] {"watch"}, new Object[] {"watch", "--keep-open"})) {
            try (Rowtail rowtail =
                    traced(Stream.of(watch, all).flatMap(Arrays::stream).toArray())) {
                rowtail.following(MODES.size());
                rowtail.lines(visitAll());
                rowtail.terminate();
            }
        }
        try (Rowtail rowtail = traced("replicate", glob, folder.resolve("replicas"))) {
            visitAll();
            for (String mode : MODES) {
                awaitEqual(folder.resolve("replicas").resolve(mode + ".db"), database(mode));
            }
            rowtail.terminate();
        }
        Path token = Files.writeString(folder.resolve("token"), TestAgent.TOKEN);
        try (Rowtail rowtail = traced(
                "serve", glob, "--state=" + folder.resolve("agent"), "--token-file=" + token, "--listen=127.0.0.1:0")) {
            rowtail.saying("serving at");
            String url = rowtail.err().replaceFirst("(?s).*serving at (\\S+).*", "$1") + "/v1/subscriptions/";
            for (String mode : MODES) {
                ServeCommandTest.ask("PUT", url + "s?database=" + mode + ".db", "{}")
                        .close();
            }
            visitAll();
            rowtail.terminate();
        }
        for (int i = 0; i < MODES.size(); i += 2) {
            run("diff", all[i], all[i + 1]);
        }
        run("doctor", glob);
        run("status", all[0], "--state", folder.resolve("agent"));
        run("prune", all[0], "--state", folder.resolve("agent"), "--all", "--yes");
        assertThat(harmfulCalls()).isEmpty();

        run("three-phase", "setup", all[0], "log");
        assertThat(harmfulCalls()).as("the one command that does write").anyMatch(call -> call.startsWith("pwrite"));
    }

    @Test
    void verifyWritesNoneOfTheApplicationsFilesInAnyJournalMode() throws Exception {
        assumeTrue(Files.isExecutable(STRACE), "Tracing needs strace.");
        assumeTrue(Postgres.isInstalled(), Postgres.MISSING);
        Path data = Files.createDirectory(folder.resolve("data"));
        MODES.forEach(mode -> Local.run(
                database(mode), "PRAGMA journal_mode = %s; %s; INSERT INTO log VALUES (1, 2)".formatted(mode, TABLE)));
        String[] source = {
            "name=test", "topic.prefix=app", "database.glob=" + data + "/*.db", "include.schema.changes=false"
        };
        try (TaskDriver connector = new TaskDriver().with(source).start()) {
            connector.take(MODES.size());
        }
        try (Postgres postgres = Postgres.startIn(folder);
                Connection server = postgres.connect();
                Statement statement = server.createStatement()) {
            statement.execute("CREATE TABLE log AS SELECT 1 AS id, 2 AS v, unnest('{%s}'::text[]) || '.db' AS _db"
                    .formatted(String.join(",", MODES)));
            Map<String, String> sink = Project.documentedSettings("postgres");
            sink.putAll(postgres.sinkSettings());

            run("verify", "--config", json("source", TaskDriver.parse(source)), "--sink", json("sink", sink));
        }
        assertThat(harmfulCalls()).isEmpty();
        List<String> calls = calls().flatMap(List::stream).toList();
        assertThat(MODES).allMatch(mode -> calls.stream().anyMatch(call -> call.contains(mode + ".db\", O_RDONLY")));
    }

    private Path json(String name, Map<String, String> settings) throws IOException {
        return Files.write(folder.resolve(name + ".json"), new ObjectMapper().writeValueAsBytes(settings));
    }

    /** {@code -Dseed=N} chooses other moments. */
    @Test
    void copiesAndRestoresAtRandomMomentsTurnOutAsWithoutRowtail() throws Exception {
        List<Integer> alone =
                copyAndRestore(Local.run(folder.resolve("alone.db"), "PRAGMA journal_mode = WAL;" + TABLE));
        Path followed = Local.run(folder.resolve("followed.db"), "PRAGMA journal_mode = WAL;" + TABLE);
        Path replica = folder.resolve("replica.db");
        try (Rowtail rowtail = new Rowtail(folder, "replicate", followed, replica)) {
            awaitEqual(replica, followed);
            assertThat(copyAndRestore(followed)).isEqualTo(alone);
            awaitEqual(replica, followed);
            rowtail.terminate();
        }
    }

    /** Returns a hash of the bytes of each copy, and of the database a moment after each restore. */
    private List<Integer> copyAndRestore(Path database) throws IOException, InterruptedException {
        Random random = new Random(Long.getLong("seed", 1));
        Path backup = Files.copy(database, Path.of(database + ".backup"));
        List<Integer> outcomes = new ArrayList<>();
        requests = 0;
        for (int round = 0; round < 18; round++) {
            for (int left = 1 + random.nextInt(100); left > 0; left--) {
                request(database, "WAL");
            }
            Thread.sleep(random.nextInt(3) * random.nextLong(40));
            Path outcome = switch (round % 3) {
                case 0 -> Files.copy(database, backup, REPLACE_EXISTING);
                case 1 -> Files.write(database, Files.readAllBytes(backup));
                default -> Files.move(Files.copy(backup, Path.of(database + ".new")), database, REPLACE_EXISTING);
            };
            Thread.sleep(random.nextInt(150));
            outcomes.add(Arrays.hashCode(Files.readAllBytes(outcome)));
        }
        return outcomes;
    }

    /** Returns how many rows were added. */
    private int visitAll() {
        int visits = 10;
        for (int i = 0; i < visits; i++) {
            MODES.forEach(mode -> request(database(mode), mode));
        }
        return visits * MODES.size();
    }

    private void request(Path database, String mode) {
        Local.run(database, "PRAGMA journal_mode = %s; INSERT INTO log(v) VALUES (%d)".formatted(mode, requests++));
    }

    private static void awaitEqual(Path replica, Path database) {
        await().ignoreExceptions().untilAsserted(() -> {
            assertThat(replica).exists();
            assertThat(rows(replica)).isEqualTo(rows(database));
        });
    }

    private static List<String> rows(Path database) throws SQLException {
        try (Connection connection = Local.connect(database)) {
            return Contents.strings(connection, "SELECT id || ' ' || v FROM log ORDER BY id");
        }
    }

    private Path database(String mode) {
        return folder.resolve("data").resolve(mode + ".db");
    }

    private void run(Object... arguments) {
        try (Rowtail rowtail = traced(arguments)) {
            assertThat(rowtail.exitStatus()).as(rowtail::err).isZero();
        }
    }

    /** With a file for each thread. The tracer is a grandchild, so that signals go to Rowtail itself. */
    private Rowtail traced(Object... arguments) {
        List<String> tracer = List.of(
                STRACE.toString(),
                "-D",
                "-ff",
                "-y",
                "--seccomp-bpf",
                "-etrace=" + CALLS,
                "-o" + folder.resolve("trace"));
        return new Rowtail(
                folder,
                List.of(),
                builder -> {
                    builder.command().addAll(0, tracer);
                    return builder;
                },
                arguments);
    }

    /** Each thread's calls on the application's files. */
    private Stream<List<String>> calls() throws IOException {
        List<List<String>> threads = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path trace : files.filter(file -> file.getFileName().toString().startsWith("trace."))
                    .toList()) {
                threads.add(Files.readAllLines(trace).stream()
                        .filter(call -> APPLICATION_FILE
                                .matcher(DATA.matcher(call).replaceFirst("$1"))
                                .find())
                        .toList());
            }
        }
        return threads.stream();
    }

    private List<String> harmfulCalls() throws IOException {
        return calls().flatMap(calls -> IntStream.range(0, calls.size())
                        .filter(i -> !HARMLESS.matcher(calls.get(i)).matches()
                                && !removesAnUnusedFile(calls.subList(0, i + 1)))
                        .mapToObj(calls::get))
                .toList();
    }

    /** Whether the last call removes a log or journal that was found empty under the exclusive lock that is still held. */
    private static boolean removesAnUnusedFile(List<String> calls) {
        String removed = calls.get(calls.size() - 1).replaceFirst("unlink.*(\".*-(wal|journal)\").*", "$1");
        boolean isEmpty = false;
        for (int i = calls.size() - 2; i >= 0 && removed.startsWith("\""); i--) {
            if (calls.get(i).startsWith("fcntl(") && calls.get(i).contains("F_SETLK")) {
                return isEmpty && calls.get(i).matches(".*\\.db>.*F_WRLCK.* = 0");
            }
            isEmpty |= calls.get(i).contains(removed) && calls.get(i).matches(".*stx?_size=0,.*");
        }
        return false;
    }
}
