package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rowtail.agent.protocol.ShadowName;
import io.rowtail.support.Names;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The tokens of consumers, and what the log says of their use. */
class AgentTokensTest extends ApiFixture {
    private static final String BOUND = "a-token-for-one-consumer";
    private static final List<String> ACTIONS = List.of(
            "PUT ",
            "GET ",
            "DELETE ",
            "GET /changes",
            "POST /survey",
            "GET /contract",
            "GET /sections",
            "GET /spellings",
            "POST /contract",
            "POST /acknowledge",
            "POST /close",
            "POST /reset",
            "POST /pause",
            "POST /notes");

    @Test
    void aConsumersTokenReachesOnlyItsOwnNameAndDatabases() throws Exception {
        Local.run(directory.resolve("payroll.db"), "CREATE TABLE salaries (v)");
        agent = TestAgent.forGlob(directory.resolve("state"), directory + "/*.db");
        issue("{'mine':{'token':'%s','databases':['a*.db']}}");
        agent.start();
        subscribe("/v1/subscriptions/theirs?database=app.db", "{}");
        subscribe(MINE + "?database=payroll.db", "{}");
        assertThat(asConsumer("PUT", MINE + "?database=app.db").statusCode()).isEqualTo(200);

        for (String action : ACTIONS) {
            String method = action.split(" ", -1)[0];
            String path = "/v1/subscriptions/%s" + action.split(" ", -1)[1] + "?database=%s";
            for (String[] key : new String[][] {{"theirs", "app.db"}, {"mine", "payroll.db"}}) {
                HttpResponse<String> real = asConsumer(method, path.formatted(key[0], key[1]));
                String absent = path.formatted(key[0].replace("theirs", "nobodys"), key[1].replace("payroll", "no"));

                assertThat(real.statusCode()).as(action).isEqualTo(403);
                assertThat(real.body()).isEqualTo(asConsumer(method, absent).body());
            }
        }
        assertThat(asConsumer("GET", "/v1/schema?database=payroll.db").statusCode())
                .isEqualTo(403);
        String check = "{'databases':['payroll.db'],'fleet':true,'query':{'selection':{},'lookups':[]}}";
        assertThat(send("POST", "/v1/check", check.replace('\'', '"'), BOUND).statusCode())
                .isEqualTo(403);
        for (String path : List.of("/metrics", "/v1/subscriptions", "/v1/databases")) {
            assertThat(asConsumer("GET", path).body()).contains("app.db").doesNotContain("theirs", "payroll");
        }
        assertThat(asConsumer("GET", "/v1/schema?database=absent.db").body())
                .contains("not_found")
                .doesNotContain("payroll");
        assertThat(send("GET", "/metrics", "").body()).contains("theirs", "payroll");
    }

    @Test
    void aTokensHidingHoldsForItsNameWhateverIsAsked() throws Exception {
        execute("INSERT INTO users(email) VALUES ('ann@example.com'); INSERT INTO vault VALUES ('bullion')");
        agent.hidden = Map.of("table.exclude.list", "vault");
        issue("{'mine':{'token':'%s','hide':{'column.exclude.list':'users.password'}}}");
        agent.start();
        execute("CREATE TABLE saved AS SELECT password AS old FROM users");

        subscribe(MINE, "{'selection':{'copy.allow.list':'.*','column.include.list':'.*'}}");
        String heard = snapshot(MINE, BOUND) + asConsumer("GET", "/v1/schema").body();
        asConsumer("DELETE", MINE);
        asConsumer("PUT", MINE);
        heard += snapshot(MINE, BOUND);

        assertThat(heard).contains("ann@").doesNotContain("password", "hunter2", "vault", "bullion");
        assertThat(asConsumer("GET", "/v1/hiding").body())
                .isNotEqualTo(send("GET", "/v1/hiding", "").body());
        subscribe("/v1/subscriptions/theirs", "{}");
        assertThat(snapshot("/v1/subscriptions/theirs", TestAgent.TOKEN)).contains("hunter2");
    }

    @Test
    void aTokensRowFilterOnlyNarrowsAndAChangeOfItSendsTheDifference() throws Exception {
        execute("INSERT INTO users(email) VALUES ('ann@eu'), ('bob@us'), ('cy@eu'), ('dee@uk')");
        agent.hidden = Map.of("row.filter.users", "id < 4");
        issue("{'mine':{'token':'%s','hide':{'row.filter.users':'id <> 2','column.exclude.list':'users.password'}}}");
        agent.start();

        subscribe(MINE, "{'selection':{'row.filter.users':'id > 0 OR 1'}}");
        assertThat(snapshot(MINE, BOUND)).contains("ann@", "cy@").doesNotContain("bob@", "dee@");
        assertThat(put(MINE, "{'selection':{'row.filter.users':'password > 0'}}")
                        .body())
                .contains("no such column: password");

        issue("{'mine':{'token':'%s','hide':{'row.filter.users':'id > 1','column.exclude.list':'users.password'}}}");
        String difference =
                await().until(() -> asConsumer("GET", MINE + "/changes?wait=1").body(), body -> body.contains("bob@"));
        assertThat(lines(difference))
                .map(line -> line.get("op").asText() + " " + line.get("rowid"))
                .containsExactly("delete 1", "insert 2");
        assertThat(difference).doesNotContain("ann@", "dee@", "hunter2");
    }

    @Test
    void aSurveyTellsNothingOfAColumnThatIsComputedFromAMaskedOne() throws Exception {
        execute("CREATE TABLE cards (pin, copy AS (pin) STORED, n); INSERT INTO cards VALUES (1234, 1)");
        agent.hidden = Map.of("column.mask.with.3.chars", "cards.pin");
        agent.start();
        subscribe(MINE, "{}");
        snapshot(MINE, TestAgent.TOKEN);

        String questions = "{'questions':{'table':'cards','columns':[{'name':'n'},{'name':'copy'}]},'others':[]}";
        assertThat(lines(send("POST", MINE + "/survey", questions.replace('\'', '"'))
                                .body())
                        .get(0)
                        .get("columns"))
                .map(column -> column.get("name").asText() + " "
                        + column.path("hasValues").asBoolean())
                .containsExactly("n true", "copy false");
    }

    @Test
    void aTokenReachesTheShadowOfItsOwnNameWithTheSameHiding() throws Exception {
        execute("INSERT INTO users(email) VALUES ('ann@example.com')");
        issue("{'mine':{'token':'%s','hide':{'column.exclude.list':'users.password'}}}");
        agent.start();
        String shadow = "/v1/subscriptions/" + Names.flatten(ShadowName.of("mine"));

        assertThat(asConsumer("PUT", shadow).statusCode()).isEqualTo(200);
        assertThat(snapshot(shadow, BOUND)).contains("ann@").doesNotContain("hunter2");
        assertThat(asConsumer("PUT", shadow.replace("mine", "theirs")).statusCode())
                .isEqualTo(403);
    }

    @Test
    void changedHidingReachesAnOpenStreamAndAMisspeltOneStopsIt() throws Exception {
        issue("{'mine':{'token':'%s'}}");
        agent.start();
        assertThat(asConsumer("GET", "/v1/hiding").body())
                .isEqualTo(send("GET", "/v1/hiding", "").body());
        subscribe(MINE, "{'snapshot':'never'}");

        issue("{'mine':{'token':'%s','hide':{'column.exclude.list':'users.password'}}}");
        await().until(() -> !asConsumer("GET", "/v1/schema").body().contains("password"));
        execute("INSERT INTO users(email) VALUES ('ann@example.com')");
        assertThat(asConsumer("GET", MINE + "/changes").body()).contains("ann@").doesNotContain("hunter2");

        issue("{'mine':{'token':'%s','hide':{'column.exclude.list':'users.pasword'}}}");
        await().until(() -> log().contains("There is no column 'users.pasword'"));
        assertThat(asConsumer("GET", MINE + "/changes").body())
                .contains("refused")
                .doesNotContain("sword");
    }

    @Test
    void changedFilesTakeEffectEvenForARequestThatWaits() throws Exception {
        issue("{'mine':{'token':'%s'}}");
        agent.start();
        subscribe(MINE, "{'snapshot':'never'}");
        execute("INSERT INTO t VALUES (1, 'a')");
        String position = changes(MINE, "").get(0).get("position").asText();
        CompletableFuture<HttpResponse<String>> waiting =
                CompletableFuture.supplyAsync(() -> asConsumer("GET", MINE + "/changes?from=" + position));
        await().until(() -> asConsumer("GET", MINE).body().contains(position));

        issue("{}");
        replace(agent.tokenFile, "the-operators-next-token\n");
        await().until(() -> asConsumer("GET", MINE).statusCode() == 401
                && send("GET", MINE, "").statusCode() == 401);
        execute("INSERT INTO t VALUES (2, 'b')");

        assertThat(waiting.join().statusCode()).isEqualTo(401);
        assertThat(send("GET", MINE, "", "the-operators-next-token").statusCode())
                .isEqualTo(200);
    }

    @Test
    void whileTheFileIsWrongItsConsumersWait() throws Exception {
        issue("\uFEFF{'mine':\r\n{'token':'%s'}}\r\n");
        agent.start();

        issue("{'mine':{'token':'%s'},}");
        await().until(() -> asConsumer("GET", "/v1/databases").statusCode() == 503);
        assertThat(send("GET", "/v1/databases", "").statusCode()).isEqualTo(200);

        issue("{'mine':{'token':'%s'}}");
        await().until(() -> asConsumer("GET", "/v1/databases").statusCode() == 200);
        assertThat(log()).contains("is wrong near line 1").doesNotContain(BOUND);
    }

    @Test
    void doesNotStartWithAMistakenFile() throws Exception {
        for (String json : List.of(
                "",
                "{'mine':'%s'}",
                "{'mine':null}",
                "{'mine':{}}",
                "{'mine':{'token':%s}}",
                "{'mine':{'token':'%s','database':['a.db']}}",
                "{'mine':{'token':'%s','databases':null}}",
                "{'mine':{'token':'%s','hide':{'colum.exclude.list':'t.v'}}}",
                "{'mine':{'token':'%s','hide':{'column.exclude.list':'('}}}",
                "{'mine':{'token':'%s','hide':{'column.exclude.list':' '}}}",
                "{'mine':{'token':'%s','databases':['[']}}",
                "{'mine':{'token':'%1$s'},'mine':{'token':'%1$s2'}}",
                "{'mine':{'token':'%1$s'},'theirs':{'token':'%1$s'}}")) {
            issue(json);
            assertThatThrownBy(agent::start, json)
                    .hasMessageContaining("consumers.json")
                    .hasMessageNotContaining(BOUND);
        }
    }

    @Test
    void theLogSaysWhoDidWhatAndBoundsTheRefusals() throws Exception {
        issue("{'mine':{'token':'%s'}}");
        Files.setPosixFilePermissions(agent.consumersFile, PosixFilePermissions.fromString("rw-r--r--"));
        agent.start();
        asConsumer("PUT", MINE);
        send("PUT", MINE, "");
        asConsumer("DELETE", MINE);
        for (int i = 0; i < 20; i++) {
            send("GET", "/metrics", "", "a-token-that-is-wrong");
        }
        asConsumer("DELETE", "/v1/subscriptions/theirs");

        assertThat(log())
                .contains(
                        "Created the subscription mine of app.db, for the consumer mine at 127.0.0.1",
                        "Replaced the subscription mine of app.db, for the operator",
                        "Dropped the subscription mine of app.db, for the consumer mine",
                        "Refused DELETE /v1/subscriptions/theirs of the consumer mine")
                .containsOnlyOnce("Every account can read the")
                .doesNotContain("a-token");
        assertThat(log().lines())
                .filteredOn(line -> line.contains("Refused GET /metrics"))
                .hasSize(10);
    }

    private void issue(String json) throws IOException {
        agent.consumersFile = replace(
                directory.resolve("consumers.json"), json.formatted(BOUND).replace('\'', '"'));
    }

    /** In one step. The agent could find a file empty that is written in place, and would tell requests to wait. */
    private static Path replace(Path file, String text) throws IOException {
        return Files.move(Files.writeString(Path.of(file + ".new"), text), file, StandardCopyOption.ATOMIC_MOVE);
    }

    private HttpResponse<String> asConsumer(String method, String path) {
        return send(method, path, "", BOUND);
    }
}
