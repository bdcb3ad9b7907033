package io.rowtail.connect.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rowtail.agent.TestAgent;
import io.rowtail.connect.TaskDriver;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The connector runs here and the sink's tables are made by hand, so that each can be held in any state. */
class VerificationIT {
    private static final String ONE_ROW = "CREATE TABLE %s (id INTEGER PRIMARY KEY); INSERT INTO %<s VALUES (1);";

    private static Postgres postgres;

    @TempDir
    Path directory;

    private final Map<String, String> source =
            TaskDriver.parse("name=test", "topic.prefix=held", "include.schema.changes=false");
    private final TaskDriver connector = new TaskDriver();
    private Map<String, String> sink;
    private TestAgent agent;
    private Path database;

    @BeforeAll
    static void startPostgres() throws IOException {
        assumeTrue(Postgres.isInstalled(), Postgres.MISSING);
        postgres = Rig.shared().startPostgres();
    }

    @AfterAll
    static void stopPostgres() throws IOException {
        if (postgres != null) {
            postgres.close();
        }
    }

    @BeforeEach
    void prepare() throws Exception {
        inSink("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        database = directory.resolve("a.db");
        source.put("database.path", database.toString());
        sink = Project.documentedSettings("postgres");
        sink.putAll(postgres.sinkSettings());
        sink.putAll(TaskDriver.parse("name=held", "topics.regex=held\\..*"));
    }

    @AfterEach
    void stop() {
        connector.close();
        if (agent != null) {
            agent.close();
        }
    }

    @Test
    void showsNoStrayKeyThatOnlyTheAgentHashes() throws Exception {
        Local.run(database, ONE_ROW.formatted("people") + """
                CREATE TABLE logins (email TEXT PRIMARY KEY); CREATE TABLE tags (name TEXT PRIMARY KEY)""");
        serve(Map.of("column.mask.hash.SHA-256.with.salt.pepper", "logins.email,people.id"));
        send(1);
        inSink("""
                CREATE TABLE logins AS SELECT 'secret' AS email; CREATE TABLE people AS SELECT '4711' AS id;
                CREATE TABLE tags AS SELECT 'public' AS name""");

        List<TableReport> tables = verifyBesideConnector().tables();

        assertThat(tables).hasSize(3).allMatch(table -> table.stray().count() == 1);
        assertThat(tables.toString()).contains("public").doesNotContain("secret", "4711");
    }

    @Test
    void findsDroppedTablesUnderTheNamesThatTheSinkHasMadeOfThem() throws Exception {
        List<String> names = List.of("Mixed", "a.b", "naïve one", "x".repeat(70));
        Local.run(database, ONE_ROW.formatted("kept"));
        names.forEach(name -> Local.run(database, ONE_ROW.formatted('"' + name + '"')));
        sink.putAll(TaskDriver.parse("collection.name.format=${topic}", "quote.identifiers=false"));
        for (SourceRecord record : send(5)) {
            inSink(ONE_ROW.formatted('"' + record.topic().replace('.', '_').toLowerCase(Locale.ROOT) + '"'));
        }
        inSink(ONE_ROW.formatted("held_theirs"));
        names.forEach(name -> Local.run(database, "DROP TABLE \"" + name + '"'));

        List<TableReport> tables = verifyBesideConnector().tables();

        assertThat(tables)
                .filteredOn(table -> table.differences() == 1)
                .map(TableReport::table)
                .containsExactlyInAnyOrderElementsOf(names);
        for (TableReport.Advice advice : advice(tables)) {
            inSink(advice.sql());
        }
        assertThat(verify(Rig.PATIENCE).tables()).singleElement().matches(table -> table.differences() == 0);
        inSink("TABLE held_theirs");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableKeepsItsFirstSpelling(boolean throughAgent) throws Exception {
        Local.run(database, ONE_ROW.formatted("Users"));
        if (throughAgent) {
            serve(Map.of());
        }
        send(1);
        inSink(ONE_ROW.formatted("\"Users\""));
        Local.run(
                database,
                "BEGIN; DROP TABLE Users;" + ONE_ROW.formatted("users") + "INSERT INTO users VALUES (2); COMMIT");

        connector.store(connector.take(1));

        List<TableReport> tables = verifyBesideConnector().tables();

        assertThat(tables).singleElement().matches(table -> table.missing().count() == 1);
        assertThat(advice(tables)).isEmpty();
    }

    @Test
    void findsTheTablesOfAGoneTenantButNotOfOneWhoseDeletesAreDue() throws Exception {
        Local.run(database, ONE_ROW.formatted("own"));
        Path gone = Local.run(directory.resolve("B.db"), ONE_ROW.formatted("own"));
        source.remove("database.path");
        source.putAll(TaskDriver.parse("database.glob=" + directory + "/*.db", "topic.per.database=true"));
        sink.putAll(TaskDriver.parse("collection.name.format=${topic}", "quote.identifiers=false"));
        connector.with("database.removed.mode=delete");
        send(2);
        inSink("""
                CREATE TABLE held_a_db_own AS SELECT 1 AS id, 'a.db' AS _db;
                CREATE TABLE held_b_db_own AS SELECT 1 AS id, 'B.db' AS _db; CREATE TABLE held_copy_own AS TABLE held_b_db_own""");
        Files.delete(gone);

        assertThat(advice(verify(Rig.PATIENCE).tables()))
                .singleElement()
                .matches(advice -> advice.sql().startsWith("DELETE FROM \"held_b_db_own\" WHERE \"_db\" = 'B.db'"));
        source.put("database.removed.mode", "delete");
        assertThat(verify(Rig.PATIENCE).obstacle()).contains("B.db has been removed");
    }

    @Test
    void aFleetGetsEachStatementOnceAndLosesNoColumnThatATenantSends() throws Exception {
        String schema = ONE_ROW.formatted("notes") + "CREATE TABLE unused (id INTEGER PRIMARY KEY);";
        Local.run(database, schema);
        Local.run(directory.resolve("b.db"), schema + "ALTER TABLE notes ADD COLUMN added INTEGER DEFAULT 7");
        source.remove("database.path");
        source.put("database.glob", directory + "/*.db");
        send(2);
        inSink("""
                CREATE TABLE notes (_db text, id int, added int, old int);
                INSERT INTO notes VALUES ('a.db', 1, NULL, 5), ('b.db', 1, 7, 5)""");

        assertThat(advice(verify(Rig.PATIENCE).tables()))
                .map(advice -> advice.sql().replaceFirst(" \\(.*", ""))
                .containsExactlyInAnyOrder("ALTER TABLE \"notes\" DROP COLUMN \"old\";", "CREATE TABLE \"unused\"");
    }

    @Test
    void theSinkNamesAColumnAsDeclaredIfThatIsPropagated() throws Exception {
        Local.run(database, "CREATE TABLE notes (my_id INTEGER PRIMARY KEY, my_body); INSERT INTO notes VALUES (1, 2)");
        source.putAll(TaskDriver.parse("field.name.adjustment.mode=avro_unicode", "column.propagate.source.type=.*"));
        send(1);
        inSink("CREATE TABLE notes AS SELECT 1 AS my_u005fid, 2 AS my_body");

        List<TableReport> tables = verifyBesideConnector().tables();

        assertThat(advice(tables)).isEmpty();
        assertThat(tables).singleElement().matches(table -> table.differences() == 0);
    }

    @Test
    void rowsThatAnotherTopicMayHaveBroughtAreNoStrays() throws Exception {
        Local.run(database, ONE_ROW.formatted("merged"));
        send(1);
        inSink(ONE_ROW.formatted("merged") + "INSERT INTO merged VALUES (2)");
        String other = "held.eu.merged";
        try (Admin admin = Rig.shared().broker().admin()) {
            admin.createTopics(List.of(new NewTopic(other, 1, (short) 1))).all().get();
            await().atMost(Rig.PATIENCE)
                    .until(() -> admin.listTopics().names().get().contains(other));
        }

        assertThatThrownBy(this::verifyBesideConnector).hasMessageContaining("also reads " + other);
        Local.run(database, "DROP TABLE merged");
        assertThatThrownBy(() -> verify(Rig.PATIENCE)).hasMessageContaining("also reads " + other);
    }

    @Test
    void aNameThatTheSinkCannotKeepIsAnErrorOnlyForItsOwnTable() throws Exception {
        Local.run(database, ONE_ROW.formatted("notes") + "CREATE TABLE \"my notes\" (body)");
        send(1);
        inSink(ONE_ROW.formatted("notes"));

        assertThatThrownBy(() -> verify(Rig.PATIENCE)).hasMessageContaining("cannot keep table my notes");
        assertThat(verify(Rig.PATIENCE, "notes").tables()).singleElement().matches(table -> table.differences() == 0);
    }

    @Test
    void rowsThatRowSecurityHidesAreAnErrorAndNoVerdict() throws Exception {
        Local.run(database, ONE_ROW.formatted("notes"));
        send(1);
        inSink(ONE_ROW.formatted("notes") + """
                INSERT INTO notes VALUES (2); ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON notes USING (id = 1);
                CREATE USER reader PASSWORD 'reader'; GRANT USAGE ON SCHEMA public TO reader; GRANT SELECT ON notes TO reader""");
        sink.putAll(TaskDriver.parse("connection.username=reader", "connection.password=reader"));

        assertThatThrownBy(() -> verify(Rig.PATIENCE)).hasMessageContaining("row-level security");
    }

    @Test
    void aRowThatTheConnectorHasYetToCatchUpWithIsNoDifference() throws Exception {
        Local.run(database, ONE_ROW.formatted("notes"));
        send(1);
        inSink(ONE_ROW.formatted("notes") + "INSERT INTO notes VALUES (9)");
        assertThat(verifyBesideConnector().tables().get(0).stray().count()).isOne();
        connector.close();
        Local.run(database, "INSERT INTO notes VALUES (2)");

        // First its store owes nothing, as it has not seen the row. Then it has, and Kafka has not.
        for (Runnable step : List.<Runnable>of(() -> {}, () -> connector.start().take(1))) {
            step.run();
            Verification.Result result = verify(Duration.ofSeconds(2));
            assertThat(result.obstacle()).contains("The source connector is not moving");
            assertThat(result.tables()).singleElement().matches(table -> table.differences() == 0);
        }
    }

    @Test
    void aRecordInAnOpenTransactionIsOnItsWay() throws Exception {
        TopicPartition partition = new TopicPartition("held.open", 0);
        Map<String, Object> kafka =
                Map.of("bootstrap.servers", Rig.shared().broker().address());
        Map<String, Object> transactional = new HashMap<>(kafka);
        transactional.put("transactional.id", "held");
        try (KafkaProducer<String, String> producer =
                        new KafkaProducer<>(transactional, new StringSerializer(), new StringSerializer());
                Admin admin = Rig.shared().broker().admin();
                SinkOffsets offsets = new SinkOffsets(kafka, new SinkSettings(sink))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(partition.topic(), "row")).get();
            List<String> topics = List.of(partition.topic());

            assertThat(offsets.follow(topics).get().isDone()).isFalse();
            producer.commitTransaction();
            await().atMost(Rig.PATIENCE)
                    .until(() -> offsets.follow(topics).get().equals(new Transit.Leg(false, "2 behind")));

            // A sink commits the record, and never the transaction's mark behind it.
            Supplier<Transit.Leg> leg = offsets.follow(topics);
            admin.alterConsumerGroupOffsets("connect-held", Map.of(partition, new OffsetAndMetadata(1)))
                    .all()
                    .get();
            await().atMost(Rig.PATIENCE).until(() -> leg.get().isDone());
        }
    }

    private void serve(Map<String, String> hidden) {
        agent = TestAgent.of(directory.resolve("agent"), database);
        agent.hidden = hidden;
        source.remove("database.path");
        source.putAll(TaskDriver.parse("database.url=" + agent.start().url(), "database.token=" + TestAgent.TOKEN));
    }

    /** Starts the connector, and has it deliver its snapshot. */
    private List<SourceRecord> send(int rows) {
        source.forEach((name, value) -> connector.with(name + "=" + value));
        return connector.store(connector.start().take(rows));
    }

    private Verification.Result verify(Duration patience, String... tables) throws Exception {
        String kafka = Rig.shared().broker().address();
        return Verification.run(
                new Verification.Request(source, sink, List.of(tables), false, kafka, patience),
                said -> {},
                shown -> {});
    }

    /** Its records go nowhere, and so the sink has nothing left to write. */
    private Verification.Result verifyBesideConnector() throws Exception {
        FutureTask<Verification.Result> check = new FutureTask<>(() -> verify(Rig.PATIENCE));
        new Thread(check).start();
        while (!check.isDone()) {
            connector.store(connector.poll());
        }
        assertThat(check.get().obstacle()).isNull();
        return check.get();
    }

    private static List<TableReport.Advice> advice(List<TableReport> tables) {
        return tables.stream().flatMap(table -> table.advice().stream()).toList();
    }

    private static void inSink(String sql) throws SQLException {
        try (Connection server = postgres.connect();
                Statement statement = server.createStatement()) {
            statement.execute(sql);
        }
    }
}
