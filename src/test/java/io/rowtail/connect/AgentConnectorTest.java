package io.rowtail.connect;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rowtail.agent.AgentOptions;
import io.rowtail.agent.TestAgent;
import io.rowtail.agent.TestCertificate;
import io.rowtail.rig.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only a connector with {@code database.url} meets. */
class AgentConnectorTest extends ConnectorFixture {
    private static final String TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)";

    @AutoClose
    private final TaskDriver other = new TaskDriver().with("include.schema.changes=false");

    @AutoClose
    private TestAgent agent;

    @Test
    void recordsEqualThoseOfLocalCapture() {
        String[] settings = {
            "include.schema.changes=true",
            "provide.transaction.metadata=true",
            "column.exclude.list=a.secret",
            "column.mask.hash.SHA-256.with.salt.s=a.email",
            "copy.allow.list=last",
            "message.key.columns=keyless:x",
            "skipped.operations=none"
        };
        app.create(database, """
                CREATE TABLE a (id INTEGER PRIMARY KEY, email TEXT, secret DEFAULT 7, at DATETIME, price DECIMAL(8,2), v);
                CREATE TABLE keyless (x, y);
                CREATE TABLE "ä/ö" (k TEXT, n REAL, PRIMARY KEY (k, n)) WITHOUT ROWID;
                INSERT INTO a VALUES (1, 'e', 1, '2024-01-02 03:04:05', 1.5, 1);
                INSERT INTO keyless VALUES (1, 2)""");
        other.with("database.path=" + database).with(settings).start();
        List<SourceRecord> local = new ArrayList<>(other.takeThrough(AgentConnectorTest::endsSnapshot));
        serve(TestAgent.of(directory.resolve("agent"), database), settings).start();
        List<SourceRecord> remote = new ArrayList<>(driver.takeThrough(AgentConnectorTest::endsSnapshot));

        execute("""
                INSERT INTO a(v) VALUES (0.1), (-9e999), (-0.0), (9223372036854775807), (x''), (x'00ff'), ('😀"' || char(0)),
                    (CAST(x'c328' AS TEXT));
                UPDATE a SET id = 100 WHERE id = 1; UPDATE keyless SET x = 2; INSERT INTO "ä/ö" VALUES ('k', 1);
                ALTER TABLE a RENAME email TO mail; ALTER TABLE a ADD extra DEFAULT 'x'; DELETE FROM a WHERE id > 3;
                DROP TABLE keyless; CREATE TABLE last (id INTEGER PRIMARY KEY); INSERT INTO last VALUES (1)""");
        local.addAll(other.takeThrough(record -> record.topic().equals("app.last")));
        remote.addAll(driver.takeThrough(record -> record.topic().equals("app.last")));

        assertThat(local).hasSizeGreaterThan(40);
        assertThat(remote)
                .map(AgentConnectorTest::whole)
                .isEqualTo(local.stream().map(AgentConnectorTest::whole).toList());
    }

    private static boolean endsSnapshot(SourceRecord record) {
        return record.topic().equals("app.keyless")
                && "r".equals(Records.value(record).get("op"));
    }

    /** All but the clocks and the numbers that each store gives its transactions. */
    private static List<Object> whole(SourceRecord record) {
        String data = record.topic()
                + record.sourcePartition()
                + Records.show(record.key())
                + Records.show(record.value())
                + Records.headers(record);
        return Arrays.asList(
                data.replaceAll("(ts_.s|txId)=\\d+|(id|sequence|lsn)='[^']*'", ""),
                record.keySchema(),
                record.valueSchema());
    }

    @Test
    void waitsForAnAgentThatIsAwayAndShowsThat() {
        app.create(database, TABLE);
        serve(TestAgent.of(directory.resolve("agent"), database));
        agent.close();
        driver.start().pollUntil(() -> log().contains("Cannot reach the agent"));
        assertThat(isConnected()).isFalse();

        agent.start();
        assertThat(next(1)).containsExactly("app.t {id=1} r {id=1}");
        assertThat(isConnected()).isTrue();

        agent.close();
        driver.pollUntil(() -> !isConnected());
        execute("INSERT INTO t VALUES (2)");
        agent.start();
        assertThat(next(1)).containsExactly("app.t {id=2} c {id=2}");
    }

    @Test
    void aNewTaskFencesTheOldOneForGood() {
        app.create(database, TABLE);
        serve(TestAgent.of(directory.resolve("agent"), database)).start();
        next(1);
        other.offsets.putAll(driver.offsets);
        other.with("database.url=" + agent.url(), "database.token=" + TestAgent.TOKEN)
                .start();
        other.pollUntil(this::isConnected);
        agent.start();
        execute("INSERT INTO t VALUES (2)");

        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("Another consumer has taken");
        assertThat(Records.summaries(other.take(1))).containsExactly("app.t {id=2} c {id=2}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"beside the database", "moved", "fleet"})
    void aLocalStoreGoesOnUnderAnAgent(String layout) throws IOException {
        app.create(database, TABLE);
        Path state = directory.resolve(layout.startsWith("beside") ? ".app.db-rowtail" : "state");
        boolean isFleet = layout.equals("fleet");
        String glob = directory + "/*.db";
        driver.with(isFleet ? "database.glob=" + glob : "database.path=" + database, "name=my connector")
                .with(isFleet ? "state.dir=" + state : "state.dir=", "database.namespace=east")
                .start();
        next(1);
        driver.close();
        if (layout.equals("moved")) {
            Files.move(directory.resolve(".app.db-rowtail"), state);
        }
        execute("DELETE FROM t");

        serve(isFleet ? TestAgent.forGlob(state, glob) : TestAgent.of(state, database))
                .start();

        assertThat(next(1).get(0)).startsWith("app.t {_db='east/app.db', id=1} d");
    }

    @Test
    void aFleetIsSharedAmongTasksAndGainsNewFiles() {
        List.of("a.db", "b.db", "d.db", "other.sqlite").forEach(name -> app.create(directory.resolve(name), TABLE));
        serve(TestAgent.forGlob(directory.resolve("agent"), directory + "/*"), "database.glob=*.db", "tasks.max=2")
                .start();
        List<String> records = new ArrayList<>(next(3));
        app.create(directory.resolve("e.db"), TABLE);
        records.addAll(next(1));

        assertThat(records)
                .map(record -> record.split("'", -1)[1])
                .containsExactlyInAnyOrder("a.db", "b.db", "d.db", "e.db");
        assertThat(agent.client().subscriptions()).hasSize(4);
    }

    @Test
    void aDroppedSubscriptionStopsTheTaskUntilItsOffsetsAreReset() {
        app.create(database, TABLE);
        serve(TestAgent.of(directory.resolve("agent"), database)).start();
        next(1);

        agent.client().drop("test", "app.db");

        assertThatThrownBy(() -> driver.take(1)).hasMessageContainingAll("is missing", "reset the connector's offsets");
        driver.stop();
        driver.resetOffsets();
        driver.start();
        assertThat(next(1)).containsExactly("app.t {id=1} r {id=1}");
    }

    @Test
    void aLoneSnapshotEndsTheRecording() {
        app.create(database, TABLE);
        serve(TestAgent.of(directory.resolve("agent"), database), "snapshot.mode=initial_only")
                .start();
        next(1);

        await().until(() -> agent.client().subscriptions().get(0).recording() == null);
        assertThat(agent.client().subscriptions().get(0).feeds()).startsWith("connector ");
    }

    @Test
    void validationNamesTheSettingToChange() throws Exception {
        app.create(database, TABLE);
        TestCertificate certificate = TestCertificate.make(directory, Server.HOST);
        TestAgent secure = TestAgent.of(directory.resolve("agent"), database);
        secure.tls = new AgentOptions.Tls(certificate.keyStore(), certificate.passwordFile());
        serve(secure);

        assertProblem("database.ssl.truststore", "is not trusted");
        driver.with("database.ssl.truststore=" + certificate.keyStore());
        assertProblem("database.ssl.truststore", "Cannot read the trust store");
        driver.with("database.ssl.truststore.password=" + TestCertificate.PASSWORD);
        assertThat(problems()).isEmpty();
        driver.with("database.ssl.truststore=" + certificate.pem(), "database.ssl.truststore.password=");
        assertThat(problems()).isEmpty();

        driver.with("table.exclude.list=u");
        assertProblem("table.exclude.list", "There is no table 'u'");
        execute("CREATE TABLE u (v)");
        driver.start();
        next(1);
        execute("DROP TABLE u");
        assertThat(problems()).as("a name that a task has run with").isEmpty();

        driver.with("database.path=other.db");
        assertProblem("database.path", "no database of that name");
        driver.with("database.path=", "database.token=some-other-long-token");
        assertProblem("database.token", "--token-file");
        driver.with("database.url=" + agent.url().replace("https", "http"));
        assertProblem("database.url", "https exactly if");
        agent.close();
        driver.with("database.url=" + agent.url());
        assertProblem("database.url", "Check that rowtail serve runs");
        assertThat(log()).doesNotContain(TestAgent.TOKEN);
    }

    @Test
    void validationFindsTheSameMistakesAsWithALocalFile() {
        app.create(database, """
                CREATE TABLE users (email TEXT PRIMARY KEY, name TEXT); CREATE TABLE tx_log (n);
                CREATE VIEW people AS SELECT * FROM users; CREATE VIRTUAL TABLE docs USING fts5(body)""");
        agent = TestAgent.forGlob(directory.resolve("agent"), directory + "/*.db")
                .start();
        for (String mistake : List.of(
                "table.include.list=people",
                "table.include.list=docs,docs_content",
                "table.exclude.list=tx_log snapshot.request.id=1 snapshot.request.tables=tx_log,user",
                "column.exclude.list=users.nmae",
                "column.exclude.list=users.name column.types=users.name:json;users.nmae:json;money:string",
                "column.include.list=users.name",
                "column.mask.with.3.chars=users.email",
                "message.key.columns=users:missing",
                "provide.transaction.metadata=true topic.transaction=tx.log")) {
            for (String source : List.of("database.path=" + database, "database.glob=" + directory + "/*.db")) {
                TaskDriver connector = new TaskDriver().with(source).with(mistake.split(" "));
                Map<String, List<String>> local = problems(connector);
                connector.with("database.url=" + agent.url(), "database.token=" + TestAgent.TOKEN);

                assertThat(problems(connector)).as(mistake).isNotEmpty().isEqualTo(local);
            }
        }
    }

    private void assertProblem(String setting, String text) {
        assertThat(problems())
                .containsOnlyKeys(setting)
                .allSatisfy((key, messages) -> assertThat(messages.get(0)).contains(text));
    }

    private Map<String, List<String>> problems() {
        return problems(driver);
    }

    private static Map<String, List<String>> problems(TaskDriver connector) {
        return connector.validate().configValues().stream()
                .filter(value -> !value.errorMessages().isEmpty())
                .collect(toMap(ConfigValue::name, ConfigValue::errorMessages));
    }

    private TaskDriver serve(TestAgent unstarted, String... settings) {
        agent = unstarted.start();
        return driver.with("database.url=" + agent.url(), "database.token=" + TestAgent.TOKEN)
                .with(settings);
    }

    private boolean isConnected() {
        return (boolean) driver.metric("streaming", "Connected");
    }
}
