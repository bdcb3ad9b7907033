package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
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

    private static void collect(Object value, List<Struct> structs) {
        if (value instanceof Struct struct) {
            structs.add(struct);
            struct.schema().fields().forEach(field -> collect(struct.get(field), structs));
        }
    }
}
