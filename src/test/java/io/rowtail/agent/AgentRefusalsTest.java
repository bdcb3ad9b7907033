package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rowtail.testing.Local;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the agent keeps from a consumer, and its limits. */
class AgentRefusalsTest extends ApiFixture {
    @Test
    void aSelectionKeepsANameThatAMigrationHasTakenAway() {
        agent.start();
        String settings = "{'selection':{'column.exclude.list':'users.password'}}";
        subscribe(MINE, settings);
        execute("ALTER TABLE users DROP password");

        assertThat(put(MINE, settings).statusCode()).isEqualTo(200);
    }

    @Test
    void everythingButHealthNeedsTheToken() throws Exception {
        agent.start();
        assertThat(send("GET", "/health", "", "").statusCode()).isEqualTo(200);
        for (String path : List.of("/metrics", "/v1/databases", "/v1/schema", MINE, "/", "/health/../metrics")) {
            for (String token : List.of("", TestAgent.TOKEN + "x", TestAgent.TOKEN.substring(1))) {
                assertThat(send("GET", path, "", token).statusCode()).isEqualTo(401);
            }
        }
    }

    @Test
    void namesNeverBecomePathsAndDroppingRemovesTheStore() throws Exception {
        Path other = app.create(directory.resolve("other.db"), "CREATE TABLE t (v)");
        agent.start();
        for (String name : List.of("other.db", "../other.db", "./app.db", other.toString(), database.toString())) {
            assertThat(send("PUT", MINE + "?database=" + name, "").statusCode()).isEqualTo(404);
            assertThat(send("GET", "/v1/schema?database=" + name, "").statusCode())
                    .isEqualTo(404);
        }
        for (String name : List.of("..", "..%2Fx", ".hidden", "a%00b", "x".repeat(250))) {
            assertThat(send("PUT", "/v1/subscriptions/" + name, "").statusCode())
                    .isIn(400, 404);
        }
        subscribe(MINE, "{}");
        assertThat(stateFiles()).hasSize(3).noneMatch(name -> name.contains("mine"));
        assertThat(send("GET", "/v1/subscriptions", "").body()).contains("\"name\":\"mine\"");

        assertThat(send("DELETE", MINE, "").statusCode()).isEqualTo(200);

        assertThat(stateFiles()).containsExactly(".agent.lock");
        assertThat(send("GET", MINE + "/changes", "").statusCode()).isEqualTo(404);
    }

    @Test
    void noConsumerCanLiftWhatTheAgentHides() throws Exception {
        execute("INSERT INTO users(email) VALUES ('ann@example.com'); INSERT INTO vault VALUES ('bullion');"
                + "INSERT INTO diary VALUES ('dear diary')");
        agent.hidden = Map.of(
                "table.exclude.list", "vault",
                "column.exclude.list", "users.password",
                "column.truncate.to.3.chars", "users.email");
        agent.start();
        subscribe(MINE, """
                {'selection':{'table.include.list':'.*,(vault),(diary),(diary_content),(diary_data)','copy.allow.list':'.*',
                 'column.include.list':'.*','column.truncate.to.99.chars':'users.email,(users.mail)'}}""");
        StringBuilder heard = new StringBuilder(send("GET", "/v1/schema", "").body());
        for (String table : List.of("users", "vault", "diary_content")) {
            heard.append(send("GET", MINE + "/sample?table=" + table, "").body());
        }
        execute("ALTER TABLE users RENAME email TO mail; INSERT INTO users(id, mail) VALUES (4711, 'bob@example.com')");
        await().until(() -> heard.append(send("GET", MINE + "/changes", "").body())
                .toString()
                .contains("4711"));

        assertThat(heard)
                .contains("\"email\":\"ann\"")
                .doesNotContain("example", "bob", "password", "hunter2", "vault", "bullion", "diary");
        assertThat(send("GET", "/metrics", "").body())
                .contains("withheld{allow=\"--hide 'copy.allow.list=users.mail' on the agent\",column=\"users.mail\"");
        assertThat(send("GET", MINE + "/contract?section=approvals", "").statusCode())
                .isEqualTo(400);

        send("DELETE", MINE, "");
        agent.start();
        subscribe(MINE, "{}");
        StringBuilder anew = new StringBuilder();
        await().until(() -> anew.append(send("GET", MINE + "/changes", "").body())
                .toString()
                .contains("4711"));
        assertThat(anew).doesNotContain("example", "hunter2");
    }

    @Test
    void doesNotStartWithAMisspeltExclusionButDoesOnceAColumnIsGone() {
        agent.hidden = Map.of("column.exclude.list", "users.password");
        agent.start();
        subscribe(MINE, "{}");
        execute("ALTER TABLE users DROP password");
        agent.start();
        awaitFollowing(MINE);

        agent.hidden = Map.of("column.exclude.list", "users.pasword");
        assertThatThrownBy(agent::start).hasMessageContaining("There is no column 'users.pasword'");
    }

    @Test
    void aConsumerIsFencedByOneThatStartedLaterEvenIfItNeverGotThrough() {
        agent.start();
        assertThat(open("successor", 1000)).isEqualTo(200);
        agent.start();

        assertThat(open("cut off since its start", 60_000)).isEqualTo(409);
        assertThat(open("successor", 2000)).isEqualTo(200);
        assertThat(open("the next", 0)).isEqualTo(200);
        assertThat(open("successor", 0)).isEqualTo(409);
    }

    @Test
    void refusesWhatIsMistakenOrPastALimit() throws Exception {
        execute("CREATE TABLE %s (v)".formatted("a".repeat(60)));
        agent.maxSubscriptions = 1;
        agent.start();
        Map.of(
                        "{'selektion':{}}",
                        "selektion",
                        "{'selection':{'column.exlude.list':'a'}}",
                        "no setting 'column.exlude.list'",
                        "{'selection':{'column.exclude.list':'users.pasword'}}",
                        "There is no column 'users.pasword'",
                        "{'selection':{'table.exclude.list':'('}}",
                        "not a regular expression",
                        "{'selection':{'table.exclude.list':'%s'}}".formatted("(|)".repeat(40) + "x"),
                        "too many groups",
                        "{'selection':{'table.exclude.list':'(((){999}){999}){999}'}}",
                        "too many groups",
                        "{'selection':{'table.exclude.list':'%s'}}".formatted("a,".repeat(3000)),
                        "at most 2000 patterns",
                        "{'selection':{'column.mask.with.999999.chars':'t.v'}}",
                        "at most 4096",
                        "{'memo':'%s'}".formatted("x".repeat(262_144)),
                        "at most 262144 bytes")
                .forEach((settings, cause) ->
                        assertThat(put(MINE, settings).body()).contains(cause));
        assertThat(stateFiles()).containsExactly(".agent.lock");

        assertThat(put(MINE, "{'selection':{'table.exclude.list':'%sb'}}".formatted(".*a".repeat(12)))
                        .body())
                .contains("over a million steps");
        subscribe(MINE, "{}");
        assertThat(send("POST", MINE + "/acknowledge", "{\"position\":null}").statusCode())
                .isEqualTo(400);
        assertThat(send("POST", "/v1/check", "{}").statusCode()).isEqualTo(400);
        assertThat(send("GET", "/v1/subscriptions/a%2Fb", "").body()).startsWith("{\"error\":\"bad_request\"");
        assertThat(send("GET", MINE, "", "x".repeat(9000)).body()).startsWith("{\"error\":\"too_large\"");
        assertThat(put("/v1/subscriptions/second", "{}").statusCode()).isEqualTo(429);
        for (String query : List.of("from=1", "form=1", "wait=99", "limit=0", "wait=0&wait=1")) {
            assertThat(send("GET", MINE + "/changes?" + query, "").statusCode()).isEqualTo(400);
        }
    }

    @Test
    void aSelectionIsLiftedOnlyByAnother() throws Exception {
        execute("INSERT INTO users(email) VALUES ('ann@example.com')");
        agent.start();
        subscribe(MINE, "{'selection':{'column.exclude.list':'users.password'}}");
        agent.start();

        for (String settings : List.of("{'snapshot':'always'}", "{'snapshot':'always','selection':null}")) {
            subscribe(MINE, settings);
            assertThat(snapshot(MINE, TestAgent.TOKEN)).contains("ann@").doesNotContain("hunter2");
        }
        subscribe(MINE, "{'snapshot':'always','selection':{}}");
        assertThat(snapshot(MINE, TestAgent.TOKEN)).contains("hunter2");
    }

    @Test
    void onlyTheOperatorCanAllowKeepingTheDatabaseOpen() {
        agent.start();
        assertThat(put(MINE, "{'keepOpen':true}").body()).contains("--allow-keep-open");

        agent.allowsKeepOpen = true;
        agent.start();
        subscribe(MINE, "{'keepOpen':true}");
        await().until(this::logOutlivesTheLastClose);

        agent.allowsKeepOpen = false;
        agent.start();
        awaitFollowing(MINE);
        assertThat(logOutlivesTheLastClose()).isFalse();
    }

    private boolean logOutlivesTheLastClose() {
        execute("INSERT INTO t(v) VALUES (1)");
        app.disconnect(database);
        return new File(database + "-wal").length() > 0;
    }

    @Test
    void aGlobFollowsNoLinkOutOfItsDirectory() throws Exception {
        Path served = Files.createDirectory(directory.resolve("served"));
        Local.run(served.resolve("own.db"), "CREATE TABLE t (v)");
        Local.run(served.resolve("kept.sqlite"), "CREATE TABLE t (v)");
        Files.createSymbolicLink(served.resolve("inside.db"), Path.of("kept.sqlite"));
        Files.createSymbolicLink(served.resolve("outside.db"), database);
        Files.createSymbolicLink(served.resolve("up"), directory);
        Path linkedRoot = Files.createSymbolicLink(directory.resolve("root"), served);
        agent = TestAgent.forGlob(directory.resolve("state"), linkedRoot + "/**/*.db")
                .start();

        assertThat(send("GET", "/v1/databases", "").body()).contains("[\"inside.db\",\"own.db\"]");
        assertThat(log()).contains("outside.db, a link that leads out of");

        subscribe(MINE + "?database=own.db", "{'snapshot':'never'}");
        Files.move(served.resolve("outside.db"), served.resolve("own.db"), StandardCopyOption.ATOMIC_MOVE);
        await().until(() -> send("GET", MINE + "?database=own.db", "").body().contains("through a symbolic link"));
        assertThat(send("GET", MINE + "/changes?database=own.db&wait=0", "").body())
                .doesNotContain("users");
        assertThat(send("GET", "/v1/schema?database=own.db", "").statusCode()).isEqualTo(404);
        assertThat(send("PUT", MINE + "?database=own.db", "").statusCode()).isEqualTo(404);
    }

    @Test
    void aBodyOfAnySizeGetsItsRefusal() {
        agent.start();
        String body = " ".repeat(8 << 20);

        assertThat(send("PUT", MINE, body).body()).contains("at most 262144 bytes");
        assertThat(send("PUT", MINE, body, "").statusCode()).isEqualTo(401);
    }

    private int open(String consumer, long ageMillis) {
        return send("PUT", MINE, "{\"consumer\":\"%s\",\"ageMillis\":%d}".formatted(consumer, ageMillis))
                .statusCode();
    }

    private List<String> stateFiles() throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve("state"))) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }
}
