package io.rowtail.connect;

import static io.rowtail.connect.Records.after;
import static io.rowtail.connect.Records.show;
import static io.rowtail.connect.Records.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import io.rowtail.delta.DeltaException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeltaColumnsTest extends ConnectorFixture {
    private static final String TABLE = """
            CREATE TABLE docs (id INTEGER PRIMARY KEY, title TEXT, body TEXT, data BLOB);
            INSERT INTO docs VALUES (1, 't', '表' || hex(randomblob(8000)), randomblob(16000));""";

    private final DeltaExpander expander = new DeltaExpander(new HashMap<>());

    @Test
    void aDeltaRecordIsSmallAndHasNothingThatLooksLikeARow() {
        follow(TABLE, "delta.columns=docs.body, docs.DATA");
        SourceRecord whole = driver.take(1).get(0);
        SourceRecord record = change("UPDATE docs SET body = body || '!'");

        assertThat(value(record).schema().name()).isEqualTo("app.docs.Delta.Envelope");
        assertThat(value(record).schema().fields())
                .map(Field::name)
                .containsExactly("patch", "source", "transaction", "op", "ts_ms", "ts_us", "ts_ns");
        assertThat(value(record).get("op")).isEqualTo("p");
        assertThat(show(value(record).get("patch")))
                .matches(
                        "\\{id=1, title='t', body=\\{delta=x\\w{1,80}, crc32c=\\d+}, data=\\{delta=x\\w{1,80}, crc32c=\\d+}}");
        assertThat(record.topic()).isEqualTo(whole.topic());
        assertThat(record.key()).isEqualTo(whole.key());
        Converters.assertRoundTrips(List.of(record));
    }

    @ParameterizedTest
    @ValueSource(strings = {"column.truncate.to.9000.chars", "column.mask.with.99.chars", "column.exclude.list"})
    void expandedRecordsEqualThoseOfAConnectorWithoutDeltas(String hiding) {
        follow(TABLE, "delta.columns=docs\\..*", hiding + "=docs.data");
        try (TaskDriver plain = new TaskDriver()) {
            plain.with(
                            "name=plain",
                            "topic.prefix=plain",
                            "include.schema.changes=false",
                            "database.path=" + database,
                            hiding + "=docs.data")
                    .start();
            assertThat(images(expand(driver.take(1).get(0))))
                    .isEqualTo(images(value(plain.take(1).get(0))));
            List<Object> operations = new ArrayList<>();
            for (String change : List.of(
                    "UPDATE docs SET body = 'é' || body",
                    "UPDATE docs SET title = NULL",
                    "UPDATE docs SET data = unhex('00' || hex(data)), body = NULL",
                    "UPDATE docs SET body = hex(randomblob(500)), data = NULL",
                    "UPDATE docs SET body = CAST(body AS BLOB)",
                    "UPDATE docs SET body = unhex(hex(body) || '00')",
                    "UPDATE docs SET body = CAST(body AS TEXT)",
                    "ALTER TABLE docs ADD COLUMN n INTEGER; UPDATE docs SET n = 1")) {
                SourceRecord record = change(change);
                operations.add(value(record).get("op"));
                Struct expected = value(plain.take(1).get(0));
                // The row that the expander holds is from before the column was added.
                assertThat(images(expand(record)))
                        .as(change)
                        .isEqualTo(images(expected).replace(", n=null", ""));
            }
            assertThat(operations).startsWith("p", "p").endsWith("u", "u", "u", "p");
        }
    }

    @Test
    void repeatedDeltasAreDroppedEvenAfterTheRowIsDeleted() {
        follow(TABLE, "delta.columns=docs.body");
        expand(driver.take(1).get(0));
        List<SourceRecord> deltas =
                List.of(change("UPDATE docs SET body = 'a' || body"), change("UPDATE docs SET body = 'b' || body"));
        assertThat(expand(deltas.get(0)).schema().name()).isEqualTo("app.docs.Envelope");
        assertThat(tryExpand(deltas.get(0))).isEmpty();
        assertThat(expand(deltas.get(1)).getStruct("after").getString("body")).startsWith("ba表");

        expand(change("DELETE FROM docs"));
        assertThat(tryExpand(driver.take(1).get(0))).isEmpty();
        assertThat(deltas).map(this::tryExpand).containsOnly(Optional.empty());
    }

    @Test
    void aMissingOrWrongBaseIsRefused() {
        follow(TABLE, "delta.columns=docs.body");
        SourceRecord first = driver.take(1).get(0);
        change("UPDATE docs SET body = replace(body, 'A', 'a')");
        SourceRecord delta = change("UPDATE docs SET body = body || '!'");

        assertThatThrownBy(() -> expand(delta))
                .isInstanceOf(RowtailException.class)
                .hasMessageContaining("snapshot.request.id");
        assertThat(expand(first).get("after")).isEqualTo(after(first));
        assertThatThrownBy(() -> expand(delta)).isInstanceOf(DeltaException.class);
    }

    @Test
    void aTruncateEventPassesAndEmptiesTheExpander() {
        follow(TABLE, "delta.columns=docs.body", "skipped.operations=none");
        List<SourceRecord> snapshot = driver.take(2);
        expand(snapshot.get(1));

        assertThat(expand(snapshot.get(0)).get("op")).isEqualTo("t");
        SourceRecord delta = change("UPDATE docs SET body = body || '!'");
        assertThatThrownBy(() -> expand(delta)).hasMessageContaining("without the row");
    }

    private SourceRecord change(String sql) {
        execute(sql);
        return driver.take(1).get(0);
    }

    private Struct expand(SourceRecord record) {
        return tryExpand(record).orElseThrow();
    }

    private Optional<Struct> tryExpand(SourceRecord record) {
        return expander.expand((Struct) record.key(), value(record));
    }

    private static String images(Struct envelope) {
        envelope.validate();
        return envelope.get("op") + show(envelope.get("before")) + show(envelope.get("after"));
    }
}
