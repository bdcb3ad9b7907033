package io.rowtail.connect;

import static io.rowtail.connect.Records.show;
import static io.rowtail.connect.Records.source;
import static io.rowtail.connect.Records.summaries;
import static io.rowtail.connect.Records.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class EventsTest extends ConnectorFixture {
    private static final String USERS = "CREATE TABLE users (id INTEGER PRIMARY KEY, plan TEXT DEFAULT 'free');";

    @Test
    void snapshotIsFollowedByEachKindOfChange() {
        follow(USERS + "INSERT INTO users (id) VALUES (1)");
        execute(
                "INSERT INTO users VALUES (2, NULL); UPDATE users SET plan = 'pro' WHERE id = 1; DELETE FROM users WHERE id = 2");

        assertThat(next(5))
                .containsExactly(
                        "app.users {id=1} r {id=1, plan='free'}",
                        "app.users {id=2} c {id=2, plan=null}",
                        "app.users {id=1} u {id=1, plan='free'} > {id=1, plan='pro'}",
                        "app.users {id=2} d {id=2, plan=null}",
                        "app.users {id=2} tombstone");
    }

    @Test
    void recordsHaveDebeziumsShape() {
        follow(USERS + "INSERT INTO users (id) VALUES (1), (2)");
        execute("INSERT INTO users (id) VALUES (3)");
        List<SourceRecord> records = driver.take(3);
        SourceRecord insert = records.get(2);

        assertThat(records)
                .extracting(record -> source(record).get("snapshot"))
                .containsExactly("true", "last", "false");
        assertThat(insert.keySchema().name()).isEqualTo("app.users.Key");
        assertThat(insert.valueSchema().name()).isEqualTo("app.users.Envelope");
        assertThat(insert.valueSchema()).isSameAs(records.get(0).valueSchema());
        assertThat(insert.valueSchema().fields())
                .extracting(Field::name)
                .containsExactly("before", "after", "source", "transaction", "op", "ts_ms", "ts_us", "ts_ns");
        assertThat(show(source(insert)))
                .contains("connector='sqlite', name='app'", "db='app.db', table='users'", "catchup=false");
        assertThat(source(insert).getInt64("frame")).isPositive();
        for (String field : List.of("salt1", "salt2", "frame")) {
            assertThat(insert.sourceOffset().get(field))
                    .isEqualTo(source(insert).get(field));
        }
    }

    @Test
    void rowidJoinsTheKeyWhereNothingElseIdentifiesTheRow() {
        follow("""
                CREATE TABLE keyless (_rowid_ TEXT); INSERT INTO keyless VALUES ('mine');
                CREATE TABLE nullable (code TEXT PRIMARY KEY); INSERT INTO nullable VALUES (NULL);
                CREATE TABLE pair (a INT, b INT, PRIMARY KEY (b, a)) WITHOUT ROWID; INSERT INTO pair VALUES (1, 2)""");
        execute("INSERT INTO nullable VALUES ('x')");

        assertThat(next(4))
                .containsExactly(
                        "app.keyless {_rowid_=1} r {_u005frowid_u005f='mine', _rowid_=1}",
                        "app.nullable {code=null, _rowid_=1} r {code=null, _rowid_=1}",
                        "app.pair {b=2, a=1} r {a=1, b=2}",
                        "app.nullable {code='x'} c {code='x'}");
    }

    @Test
    void transactionsAreBracketedAndCounted() {
        follow(
                USERS + "CREATE TABLE notes (id INTEGER PRIMARY KEY); INSERT INTO notes VALUES (1)",
                "provide.transaction.metadata=true");
        execute("CREATE TABLE empty (a); BEGIN; INSERT INTO users (id) VALUES (1), (2); DELETE FROM notes; COMMIT");
        List<SourceRecord> records = driver.take(7);

        assertThat(summaries(records))
                .containsExactly(
                        "app.notes {id=1} r {id=1}",
                        "BEGIN",
                        "app.notes {id=1} d {id=1}",
                        "app.notes {id=1} tombstone",
                        "app.users {id=1} c {id=1, plan='free'}",
                        "app.users {id=2} c {id=2, plan='free'}",
                        "END");
        String id = value(records.get(1)).getString("id");
        assertThat(records.get(6).topic()).isEqualTo("app.transaction");
        assertThat(show(value(records.get(5)).get("transaction")))
                .isEqualTo("{id='" + id + "', total_order=3, data_collection_order=2}");
        assertThat(show(records.get(6).value()))
                .contains("id='" + id + "', event_count=3")
                .contains("[{data_collection='notes', event_count=1}, {data_collection='users', event_count=2}]");
    }

    @Test
    void tableMayNotShareTheTransactionTopic() {
        assertThatThrownBy(() -> {
                    follow(
                            "CREATE TABLE \"transaction\" (a); INSERT INTO \"transaction\" VALUES (1)",
                            "provide.transaction.metadata=true");
                    driver.take(1);
                })
                .hasMessageContaining("topic.transaction");
    }

    @Test
    void schemaChangesCarryTheOldAndNewColumns() {
        follow(USERS, "include.schema.changes=true");
        execute("ALTER TABLE users ADD COLUMN age INT; DROP TABLE users");
        List<SourceRecord> records = driver.take(3);
        List<Struct> changes = records.stream()
                .map(record -> (Struct) value(record).getArray("tableChanges").get(0))
                .toList();

        assertThat(records).extracting(SourceRecord::topic).containsOnly("app");
        assertThat(records.get(0).valueSchema().name()).endsWith("SchemaChangeValue");
        assertThat(changes).extracting(change -> change.get("type")).containsExactly("CREATE", "ALTER", "DROP");
        assertThat(changes.get(1).getStruct("previousTable").getArray("columns"))
                .hasSize(2);
        assertThat(show(changes.get(1).get("table"))).contains("{name='age', typeName='INT', position=3");
        assertThat(value(records.get(1)).getString("ddl")).contains("age INT");
    }

    @Test
    void addedColumnWithADefaultUpdatesEveryRow() {
        follow(USERS + "INSERT INTO users (id) VALUES (1)", "snapshot.mode=no_data");
        execute("ALTER TABLE users ADD COLUMN age INT DEFAULT 7");

        assertThat(next(1))
                .containsExactly("app.users {id=1} u {id=1, plan='free', age=null} > {id=1, plan='free', age=7}");
    }

    @Test
    void skippedOperationsLeaveTheSnapshotWhole() {
        follow(USERS + "INSERT INTO users (id) VALUES (1)", "skipped.operations= C, u,T", "tombstones.on.delete=FALSE");
        execute("INSERT INTO users (id) VALUES (2); UPDATE users SET plan = 'pro'; DELETE FROM users");

        assertThat(next(3))
                .containsExactly(
                        "app.users {id=1} r {id=1, plan='free'}",
                        "app.users {id=1} d {id=1, plan='pro'}",
                        "app.users {id=2} d {id=2, plan='pro'}");
    }

    @Test
    void rowsThatSwapACustomKeyAreDeletedBeforeEitherIsInserted() {
        follow(
                USERS + "INSERT INTO users VALUES (1, 'a'), (2, 'b')",
                "message.key.columns=Users: plan",
                "snapshot.mode=no_data",
                "tombstones.on.delete=false");
        execute("UPDATE users SET plan = iif(plan = 'a', 'b', 'a')");

        assertThat(next(4))
                .containsExactly(
                        "app.users {plan='a'} d {id=1, plan='a'}",
                        "app.users {plan='b'} d {id=2, plan='b'}",
                        "app.users {plan='b'} c {id=1, plan='b'}",
                        "app.users {plan='a'} c {id=2, plan='a'}");
    }

    @Test
    void renamedKeyColumnRetiresTheOldKey() {
        follow(USERS + "INSERT INTO users (id) VALUES (1)", "snapshot.mode=no_data");
        execute("ALTER TABLE users RENAME COLUMN id TO uid");

        assertThat(next(4))
                .containsExactly(
                        "app.users {uid=1} c {uid=1, plan='free'}",
                        "app.users {id=1} d {id=1, plan='free'}",
                        "app.users {id=1} tombstone",
                        "app.users {uid=1} u {uid=1, plan='free'} > {uid=1, plan='free'}");
    }

    @Test
    void shadowTablesAreCapturedOnlyWhenSpelledOut() {
        follow(
                "CREATE VIRTUAL TABLE docs USING fts5(body); INSERT INTO docs VALUES ('hi');" + USERS,
                "table.include.list=.*, docs_content");
        execute("INSERT INTO users (id) VALUES (1)");

        assertThat(next(2))
                .containsExactly("app.docs_content {id=1} r {id=1, c0='hi'}", "app.users {id=1} c {id=1, plan='free'}");
    }

    @Test
    void heartbeatsFlowWhileIdleInAPartitionOfTheirOwn() {
        follow(USERS, "heartbeat.interval.ms=10");

        assertThat(driver.take(3)).allSatisfy(beat -> {
            assertThat(beat.topic()).isEqualTo("__debezium-heartbeat.app");
            assertThat(show(beat.key())).isEqualTo("{serverName='app'}");
            assertThat(beat.sourcePartition()).isEqualTo(Map.of("heartbeat", "app"));
            assertThat(beat.sourceOffset()).isEqualTo(Map.of("version", 1));
        });
    }

    @Test
    void metricsAndTheLogReportTheWork() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)",
                "column.types=t.n:int64");
        execute("INSERT INTO t VALUES (3, 'n/a'), (4, 0); UPDATE t SET n = 1 WHERE id = 2");
        driver.take(5);

        assertThat(List.of(
                        "TotalNumberOfCreateEventsSeen",
                        "TotalNumberOfUpdateEventsSeen",
                        "TotalNumberOfDeleteEventsSeen",
                        "NumberOfCommittedTransactions",
                        "NumberOfMisfitValues"))
                .map(name -> driver.metric("streaming", name))
                .containsExactly(2L, 1L, 0L, 2L, 1L);
        assertThat(driver.metric("streaming", "Connected")).isEqualTo(true);
        assertThat(driver.metric("streaming", "CapturedTables")).isEqualTo(new String[] {"t"});
        assertThat((long) driver.metric("streaming", "JournalBytes")).isPositive();
        assertThat(driver.metric("snapshot", "RowsScanned").toString()).contains("key=t, value=2");
        assertThat(log()).contains("Snapshot of app.db finished: 2 rows");
    }
}
