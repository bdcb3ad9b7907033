package io.rowtail.connect.record;

import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import io.rowtail.connect.config.SourceOffset;
import java.util.concurrent.atomic.AtomicInteger;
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

    /** Where to resume once this record is safe. */
    public final SourceOffset offset;

    private @Nullable AtomicInteger unconfirmed;
    private boolean dropped;

    ChangeRecord(
            NamedDatabase database,
            SourceOffset offset,
            String topic,
            @Nullable Struct key,
            @Nullable Struct value,
            @Nullable Headers headers) {
        super(
                database.partition(),
                Offsets.of(offset),
                topic,
                null,
                key == null ? null : key.schema(),
                key,
                value == null ? null : value.schema(),
                value,
                null,
                headers);
        bytes = OBJECT_BYTES + RecordSize.sum(this, RecordSize::rough);
        this.offset = offset;
    }

    /** Counts this record among others, until it is confirmed. */
    public void countIn(AtomicInteger records) {
        unconfirmed = records;
        records.incrementAndGet();
    }

    /** The worker is done with it: Kafka has it, or never will. */
    public void confirm(boolean isInKafka) {
        dropped = !isInKafka;
        if (unconfirmed != null) {
            unconfirmed.decrementAndGet();
        }
    }

    /** For the task's thread, on which transforms run. */
    public boolean isDropped() {
        return dropped;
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
