package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/** A transform may do to a record's structs whatever it may do to structs that were filled field by field. */
class ChangedInPlaceTest extends ConnectorFixture {
    private static final int ROWS = 40;

    @Test
    void aChangeShowsInItsOwnRecordAloneAndInTheConvertersBytes() {
        List<Struct> structs = new ArrayList<>();
        for (SourceRecord record : records()) {
            structs.add((Struct) record.key());
            if (record.value() != null) {
                structs.add((Struct) record.value());
            }
        }
        List<Struct> copies = structs.stream().map(ChangedInPlaceTest::copy).toList();
        assertThat(structs).isEqualTo(copies).hasSameHashCodeAs(copies);
        assertThat(copies).isEqualTo(structs);

        Random random = new Random(1);
        for (int i = 0; i < structs.size(); i++) {
            // Converting before the change lets the converter keep what it would.
            Converters.json(structs.get(i));
            long seed = random.nextLong();
            change(structs.get(i), new Random(seed));
            change(copies.get(i), new Random(seed));
            assertThat(Converters.json(structs.get(i))).isEqualTo(Converters.json(copies.get(i)));
        }
        assertThat(structs).isEqualTo(copies);
    }

    @Test
    void aValueOfAnotherTypeIsStillRefused() {
        Struct source = ((Struct) records().get(0).value()).getStruct("source");

        assertThatThrownBy(() -> source.put("db", 1)).isInstanceOf(DataException.class);
    }

    /** Of a snapshot, and then of updates, deletes and their tombstones in one transaction. */
    private List<SourceRecord> records() {
        follow("""
                CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, data BLOB, at DATETIME, price DECIMAL(8,2));
                WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT %d)
                INSERT INTO t SELECT i, 'é' || i, x'00ff', '2024-05-06 07:08:09', i / 4.0 FROM s
                """.formatted(ROWS), "provide.transaction.metadata=true");
        execute("BEGIN; UPDATE t SET name = NULL WHERE id % 2; DELETE FROM t WHERE NOT id % 2; COMMIT");
        return driver.take(ROWS + ROWS / 2 + ROWS + 2);
    }

    /** By Kafka's own means, which validate each value. */
    private static Struct copy(Struct struct) {
        Struct copy = new Struct(struct.schema());
        for (Field field : struct.schema().fields()) {
            Object value = struct.get(field);
            copy.put(field, value instanceof Struct nested ? copy(nested) : value);
        }
        return copy;
    }

    private static void change(Struct struct, Random random) {
        for (Field field : struct.schema().fields()) {
            if (struct.get(field) instanceof Struct nested) {
                change(nested, random);
            } else if (random.nextInt(16) == 0) {
                struct.put(field, new RandomData(random.nextLong()).value(field.schema(), false));
            }
        }
    }
}
