package io.rowtail.connect;

import static io.rowtail.connect.Records.show;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The transform on a connector's real records, in a partition that is a list. DeltaIT has the real broker and sink. */
class ExpandDeltasTest extends ConnectorFixture {
    private static final TopicPartition PARTITION = new TopicPartition("app.docs", 0);
    private static final String LONG = "long ".repeat(99);

    private final List<SourceRecord> partition = new ArrayList<>();
    private final List<ExpandDeltas<SinkRecord>> transforms = new ArrayList<>();
    private final JsonConverter json = new JsonConverter();
    private int firstRetained;

    @AfterEach
    void closeTransforms() {
        transforms.forEach(ExpandDeltas::close);
    }

    @Test
    void everyImageIsTrueThroughRepeatsRestartsAndMoves() {
        start();
        Random random = new Random(1);
        Map<Long, String> source = new TreeMap<>();
        Map<String, String> trueBefore = new HashMap<>();
        List<SourceRecord> sent = new ArrayList<>();
        for (int step = 0; step < 80; step++) {
            long id = random.nextInt(3);
            if (source.containsKey(id) && random.nextInt(8) == 0) {
                source.remove(id);
                sent.addAll(change("DELETE FROM docs WHERE id = " + id, 2));
            } else {
                String body = source.getOrDefault(id, LONG) + " é" + step;
                trueBefore.put(body, source.put(id, body));
                sent.addAll(change("REPLACE INTO docs (id, body) VALUES (%d, '%s')".formatted(id, body), 1));
            }
            if (random.nextInt(10) == 0) {
                partition.addAll(sent.subList(Math.max(0, sent.size() - 1 - random.nextInt(8)), sent.size()));
            }
        }

        List<ExpandDeltas<SinkRecord>> workers = new ArrayList<>(List.of(transform(), transform()));
        Map<Long, String> sink = new TreeMap<>();
        int updates = 0;
        for (int offset = 0, worker = 0; offset < partition.size(); offset++) {
            switch (random.nextInt(20)) {
                case 0 -> workers.set(worker, transform());
                case 1 -> worker = 1 - worker;
                case 2 -> offset = Math.max(0, offset - random.nextInt(8));
                default -> {}
            }
            SinkRecord record = workers.get(worker).apply(received(offset));
            if (record.value() instanceof Struct value) {
                String body = body(value, "after");
                sink.compute(((Struct) record.key()).getInt64("id"), (id, old) -> body);
                if (value.get("op").equals("u")) {
                    assertThat(body(value, "before")).isNotNull().isEqualTo(trueBefore.get(body));
                    updates++;
                }
            }
        }
        assertThat(sink).isEqualTo(source);
        assertThat(updates).isGreaterThan(50);
    }

    /** Debezium's sink commits only the offsets of the records that it is given. */
    @Test
    void aRepeatBecomesItsRowsLatestEventWithoutTheOlderHeaders() {
        start();
        change("INSERT INTO docs (id, body) VALUES (1, '%s'), (2, '%<s')".formatted(LONG), 2);
        List<SourceRecord> repeated = change("UPDATE docs SET body = body || '!'", 2);
        change("UPDATE docs SET body = body || '?' WHERE id = 1", 1);
        change("DELETE FROM docs WHERE id = 2", 2);
        partition.addAll(repeated);
        ExpandDeltas<SinkRecord> transform = transform();
        SinkRecord repeat = received(7);
        repeat.headers().addString("__rowtail.stored.patch.n", "older");

        assertThat(transform.apply(repeat)).satisfies(latest -> {
            assertThat(body(latest)).isEqualTo(LONG + "!?");
            assertThat(latest.headers()).isEmpty();
            assertThat(latest.originalKafkaOffset()).isEqualTo(7);
        });
        assertThat(transform.apply(received(8)).value()).isEqualTo(received(5).value());
    }

    @Test
    void aDeltaWhoseValueIsGoneIsRefusedUntilASnapshot() {
        start();
        change("INSERT INTO docs (id, body) VALUES (1, '%s'), (2, '%<s')".formatted(LONG), 2);
        change("UPDATE docs SET body = body || '!'", 2);
        firstRetained = 1;
        ExpandDeltas<SinkRecord> transform = transform();

        assertThatThrownBy(() -> transform.apply(received(2))).hasMessageContaining("snapshot.request.id");
        assertThat(body(transform.apply(received(3)))).isEqualTo(LONG + "!");

        driver.stop();
        driver.with("snapshot.request.id=1").start();
        partition.addAll(driver.take(2));
        change("UPDATE docs SET body = body || '?' WHERE id = 1", 1);
        assertThat(List.of(transform, transform()))
                .allSatisfy(any -> assertThat(body(any.apply(received(6)))).isEqualTo(LONG + "!?"));
    }

    @Test
    void recordsThatWereRemovedUnreadLeaveNoStaleRow() {
        start();
        change("INSERT INTO docs (id, body) VALUES (1, '%s')".formatted(LONG), 1);
        change("UPDATE docs SET body = body || '!'", 1);
        ExpandDeltas<SinkRecord> transform = transform();
        assertThat(body(transform.apply(received(1)))).isEqualTo(LONG + "!");
        change("UPDATE docs SET n = 1", 1);
        change("UPDATE docs SET n = 2", 1);
        firstRetained = 3;

        assertThatThrownBy(() -> transform.apply(received(3))).hasMessageContaining("lacks the row's previous value");
    }

    @Test
    void aDeltaOfBytesDoesNotPassAsText() {
        start();
        change("INSERT INTO docs (id, body) VALUES (1, '%s')".formatted(LONG), 1);
        driver.stop();
        driver.with("column.types=docs.body:bytes").start();
        change("UPDATE docs SET body = CAST(body || x'ff' AS BLOB)", 1);

        assertThatThrownBy(() -> transform().apply(received(1))).hasMessageContaining("snapshot.request.id");
    }

    @Test
    void headersNameTheAfterImage() {
        start("column.types=docs.n:int64", "misfit.handling.mode=null");
        change("INSERT INTO docs VALUES (1, '%s', 'n/a')".formatted(LONG), 1);
        SourceRecord delta = change("UPDATE docs SET body = body || '!'", 1).get(0);
        SinkRecord record = received(1);
        delta.headers().forEach(record.headers()::add);

        assertThat(Records.headers(delta)).containsExactly("__rowtail.stored.patch.n='n/a'");
        assertThat(transform().apply(record).headers())
                .map(header -> header.key() + "=" + show(header.value()))
                .containsExactly("__rowtail.stored.after.n='n/a'");
    }

    @Test
    void aWrongSetUpStopsTheSinkWithTheRemedy() {
        start();
        change("INSERT INTO docs (id, body) VALUES (1, '%s')".formatted(LONG), 1);
        change("UPDATE docs SET body = body || '!'", 1);
        SinkRecord masked = received(1);
        ((Struct) masked.value()).getStruct("patch").put("id", 0L);
        SinkRecord schemaless = new SinkRecord(PARTITION.topic(), 0, null, null, null, Map.of("op", "p"), 1);
        SinkRecord unreachable = received(1);

        assertThatThrownBy(() -> transform().apply(masked)).hasMessageContaining("Make it the first transform");
        assertThatThrownBy(() -> transform().apply(schemaless)).hasMessageContaining("schemas.enable=true");
        partition.clear();
        assertThatThrownBy(() -> transform(1).apply(unreachable)).hasMessageContaining("raise its timeout.ms");
    }

    private void start(String... settings) {
        json.configure(Map.of(), false);
        driver.with(settings);
        follow("CREATE TABLE docs (id INTEGER PRIMARY KEY, body TEXT, n INT)", "delta.columns=docs.body");
    }

    private List<SourceRecord> change(String sql, int records) {
        execute(sql);
        List<SourceRecord> taken = driver.store(driver.take(records));
        partition.addAll(taken);
        return taken;
    }

    private ExpandDeltas<SinkRecord> transform() {
        return transform(60_000);
    }

    private ExpandDeltas<SinkRecord> transform(int timeoutMillis) {
        ExpandDeltas<SinkRecord> transform = new ExpandDeltas<>(settings -> new ListConsumer());
        transform.configure(Map.of(ExpandDeltas.SERVERS, "unused", ExpandDeltas.TIMEOUT, timeoutMillis));
        transforms.add(transform);
        return transform;
    }

    private ConsumerRecord<byte[], byte[]> stored(int offset) {
        SourceRecord record = partition.get(offset);
        byte[] value = record.value() == null ? null : Converters.json((Struct) record.value());
        return new ConsumerRecord<>(PARTITION.topic(), 0, offset, Converters.json((Struct) record.key()), value);
    }

    private SinkRecord received(int offset) {
        ConsumerRecord<byte[], byte[]> record = stored(offset);
        SchemaAndValue key = json.toConnectData(record.topic(), record.key());
        SchemaAndValue value = json.toConnectData(record.topic(), record.value());
        return new SinkRecord(record.topic(), 0, key.schema(), key.value(), value.schema(), value.value(), offset);
    }

    private static String body(SinkRecord update) {
        return body((Struct) update.value(), "after");
    }

    private static String body(Struct envelope, String side) {
        return envelope.get(side) instanceof Struct row ? row.getString("body") : null;
    }

    private final class ListConsumer extends MockConsumer<byte[], byte[]> {
        ListConsumer() {
            super("none");
        }

        @Override
        public synchronized ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
            updateBeginningOffsets(Map.of(PARTITION, (long) firstRetained));
            int from = (int) position(PARTITION);
            if (from < firstRetained) {
                throw new OffsetOutOfRangeException(Map.of(PARTITION, (long) from));
            }
            for (int offset = from; offset < Math.min(from + 5, partition.size()); offset++) {
                addRecord(stored(offset));
            }
            return super.poll(timeout);
        }
    }
}
