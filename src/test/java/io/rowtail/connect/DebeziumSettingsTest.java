package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/** What Debezium's users, and its transforms, take for granted. */
class DebeziumSettingsTest extends ConnectorFixture {
    @Test
    void recordsShareNoStruct() {
        follow("CREATE TABLE t (id INTEGER PRIMARY KEY, v)", "provide.transaction.metadata=true");
        execute("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); UPDATE t SET v = 0; DELETE FROM t");
        List<Struct> structs = new ArrayList<>();
        for (SourceRecord record : driver.take(18)) {
            collect(record.key(), structs);
            collect(record.value(), structs);
        }

        Set<Struct> instances = Collections.newSetFromMap(new IdentityHashMap<>());
        instances.addAll(structs);
        assertThat(instances).hasSizeGreaterThan(50).hasSameSizeAs(structs);
    }

    @Test
    void timesComeInThreeUnits() {
        follow("CREATE TABLE t (a); INSERT INTO t VALUES (1)");
        Struct value = Records.value(driver.take(1).get(0));

        assertThat(List.of(value, value.getStruct("source"))).allSatisfy(struct -> {
            assertThat(struct.getInt64("ts_us") / 1000).isEqualTo(struct.getInt64("ts_ms"));
            assertThat(struct.getInt64("ts_ns") / 1000).isEqualTo(struct.getInt64("ts_us"));
        });
    }

    @Test
    void delimiterJoinsThePartsOfEveryTopic() {
        follow(
                "CREATE TABLE t (a)",
                "topic.delimiter=-",
                "topic.per.database=true",
                "provide.transaction.metadata=true",
                "heartbeat.interval.ms=3600000");
        execute("INSERT INTO t VALUES (1)");

        assertThat(driver.take(4))
                .map(SourceRecord::topic)
                .containsOnly("__debezium-heartbeat-app", "app-transaction", "app-app.db-t");
    }

    @Test
    void updatesOfHiddenColumnsAloneCanBeSkipped() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, v, gone, starred); INSERT INTO t VALUES (1, 1, 1, 1)",
                "snapshot.mode=no_data",
                "skip.messages.without.change=true",
                "column.exclude.list=t.gone",
                "column.mask.with.1.chars=t.starred");
        execute("UPDATE t SET gone = 2; UPDATE t SET starred = 2; UPDATE t SET v = 2, gone = 3");

        assertThat(next(1)).containsExactly("app.t {id=1} u {id=1, v=1, starred='*'} > {id=1, v=2, starred='*'}");
    }

    @Test
    void ignoredSettingsAreNamedOnceWithoutTheirValues() {
        follow(
                "CREATE TABLE t (a)",
                "slot.name=x",
                "database.password=SECRET",
                "transforms.u.type=x",
                "producer.override.linger.ms=1",
                "tasks.max=2");

        assertThat(log())
                .containsOnlyOnce("ignores them: database.password, slot.name\n")
                .doesNotContain("SECRET");
    }

    @Test
    void chosenFieldsCarryTheirDeclaredTypes() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, price decimal( 10 , 2 ), code varchar(8), other TEXT, loose);"
                        + "INSERT INTO t VALUES (1, 1.5, 'a', 'b', 1)",
                "column.propagate.source.type=t.id, t.price, t.loose",
                "datatype.propagate.source.type=.+\\.VARCHAR");
        SourceRecord record = Converters.assertRoundTrips(driver.take(1)).get(0);

        assertThat(sourceTypes(record))
                .containsExactly(
                        "type=INTEGER name=id",
                        "type=DECIMAL length=10 scale=2 name=price",
                        "type=VARCHAR length=8 name=code",
                        "",
                        "type=ANY name=loose");
        assertThat(record.keySchema().field("id").schema().parameters()).isNull();
    }

    @Test
    void declaredTypesCoverRowtailsOwnFieldsAndNothingHidden() {
        follow(
                "CREATE TABLE t (secret CHAR(77), pin DECIMAL(77, 0)); INSERT INTO t VALUES ('a', 1)",
                "column.propagate.source.type=.*",
                "database.namespace=web1",
                "column.exclude.list=t.secret",
                "column.mask.with.1.chars=t.pin");
        SourceRecord record = driver.take(1).get(0);

        assertThat(sourceTypes(record))
                .containsExactly("type=TEXT name=pin", "type=INTEGER name=_rowid_", "type=TEXT name=_db");
        assertThat(Converters.json(Records.value(record))).asString(UTF_8).doesNotContain("secret");
    }

    @Test
    void dashboardsSeeTablesAndSkippedChanges() {
        follow("CREATE TABLE t (a); CREATE TABLE u (a); INSERT INTO t VALUES (1), (2)", "skipped.operations=u");
        execute("UPDATE t SET a = 0; INSERT INTO u VALUES (1)");
        driver.take(3);

        driver.pollUntil(
                () -> driver.metric("streaming", "NumberOfEventsFiltered").equals(2L));
        assertThat(driver.metric("snapshot", "TotalTableCount")).isEqualTo(2);
        assertThat(driver.metric("snapshot", "SnapshotAborted")).isEqualTo(false);
        assertThat(driver.metric("streaming", "NumberOfErroneousEvents")).isEqualTo(0L);
    }

    @Test
    void dashboardsSeeASnapshotThatIsStuckAtARow() {
        app.create(database, "CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(2000000))");
        driver.with("database.path=" + database).start();

        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("over the limit");
        assertThat(driver.metric("snapshot", "SnapshotAborted")).isEqualTo(true);
        assertThat(driver.metric("snapshot", "NumberOfErroneousEvents")).isEqualTo(1L);
        assertThat(driver.metric("streaming", "NumberOfErroneousEvents")).isEqualTo(0L);
        await().until(() -> (long) driver.metric("snapshot", "SnapshotDurationInSeconds") > 0);
    }

    private static List<String> sourceTypes(SourceRecord record) {
        String prefix = "__debezium.source.column.";
        return Records.after(record).schema().fields().stream()
                .map(field -> requireNonNullElse(field.schema().parameters(), Map.<String, String>of()))
                .map(parameters -> parameters.entrySet().stream()
                        .map(Object::toString)
                        .filter(parameter -> parameter.startsWith(prefix))
                        .map(parameter -> parameter.substring(prefix.length()))
                        .collect(joining(" ")))
                .toList();
    }

    private static void collect(Object value, List<Struct> structs) {
        if (value instanceof Struct struct) {
            structs.add(struct);
            struct.schema().fields().forEach(field -> collect(struct.get(field), structs));
        }
    }
}
