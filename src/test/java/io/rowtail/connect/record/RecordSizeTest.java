package io.rowtail.connect.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.connect.ConnectorFixture;
import io.rowtail.connect.Converters;
import io.rowtail.connect.Records;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class RecordSizeTest extends ConnectorFixture {
    @Test
    void sizeBoundCoversWhatJsonConverterWrites() {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, "naïve ""name""\" TEXT, b BLOB, r REAL, d);
                INSERT INTO t VALUES (1, replace(hex(zeroblob(5000)), '0', char(1, 10, 34, 233, 29992, 128512)), randomblob(50000), -1.2345678901234567e-300, 1)""", "column.types=t.d:decimal(40,20)");
        SourceRecord record = driver.take(1).get(0);
        Struct value = Records.value(record);

        long bound = RecordSize.overhead(value.schema()) + RecordSize.json(value);

        assertThat((long) Converters.json(value).length).isBetween(bound * 2 / 3, bound);
        assertThat(RecordSize.json(value)).isLessThanOrEqualTo(RecordSize.rough(value) * RecordSize.MAX_EXPANSION);
    }
}
