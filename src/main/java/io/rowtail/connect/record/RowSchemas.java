package io.rowtail.connect.record;

import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;

/**
 * The Connect schemas of one {@link RowLayout}. Converters cache by instance, so these come from the {@link RecordScope}.
 */
final class RowSchemas {
    final RowLayout layout;
    final boolean isPatch;
    final Schema key;
    final Schema row;
    final Schema envelope;
    /** What a record takes as JSON apart from its values. */
    final long overheadBytes;

    RowSchemas(RowLayout layout) {
        this.layout = layout;
        isPatch = layout.slots().stream().anyMatch(Deltas::isDelta);
        SchemaBuilder keyBuilder = named(".Key");
        // A key has no parameters: they are part of its bytes, which choose its partition.
        layout.key().forEach(index -> add(keyBuilder, index, Map.of()));
        key = keyBuilder.build();
        SchemaBuilder rowBuilder = named(isPatch ? ".Delta.Value" : ".Value").optional();
        for (int i = 0; i < layout.slots().size(); i++) {
            add(rowBuilder, i, layout.parameters().get(i));
        }
        row = rowBuilder.build();
        SchemaBuilder rows = isPatch
                ? named(".Delta.Envelope").field(Deltas.ROW, row)
                : named(".Envelope").field("before", row).field("after", row);
        envelope = rows.field("source", Metadata.SOURCE)
                .field("transaction", Metadata.BLOCK)
                .field("op", Schema.STRING_SCHEMA)
                .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
                .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
                .field("ts_ns", Schema.OPTIONAL_INT64_SCHEMA)
                .build();
        overheadBytes = RecordSize.overhead(key) + RecordSize.overhead(envelope);
    }

    private SchemaBuilder named(String suffix) {
        return SchemaBuilder.struct().name(layout.name() + suffix);
    }

    private void add(SchemaBuilder struct, int index, Map<String, String> parameters) {
        RowLayout.Slot slot = layout.slots().get(index);
        struct.field(slot.name(), slot.type().schema(slot.optional(), parameters));
    }
}
