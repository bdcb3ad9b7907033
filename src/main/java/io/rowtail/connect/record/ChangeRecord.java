package io.rowtail.connect.record;

import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import io.rowtail.store.Position;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record that is equal only to itself. Under exactly-once the worker keeps records in hash tables, where the
 * inherited methods would walk every schema and value, and would lose a record that a transform changes in place.
 */
public final class ChangeRecord extends SourceRecord {
    private static final int OBJECT_BYTES = 300;

    /** About what it takes on the heap. */
    public final long bytes;

    /** @param position where to resume once this record is safe */
    ChangeRecord(
            NamedDatabase database,
            Position position,
            String topic,
            Struct key,
            @Nullable Struct value,
            @Nullable Headers headers) {
        super(
                database.partition(),
                Offsets.of(position),
                topic,
                null,
                key.schema(),
                key,
                value == null ? null : value.schema(),
                value,
                null,
                headers);
        bytes = OBJECT_BYTES + RecordSize.sum(this, RecordSize::rough);
    }

    @Override
    public boolean equals(Object other) {
        return this == other;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(this);
    }
}
