package io.rowtail.connect.record;

import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;

/**
 * The Connect schemas of one {@link RowLayout}. Converters cache by instance, so these come from a {@link SchemaCache}.
 */
final class RowSchemas {
    /** @param overheadBytes what a record takes as JSON apart from its values */
    record Envelope(Schema schema, Schema before, long overheadBytes) {}

    final RowLayout layout;
    final Schema key;
    final Schema row;
    final Envelope envelope;

    RowSchemas(RowLayout layout) {
        this.layout = layout;
        SchemaBuilder keyBuilder = SchemaBuilder.struct().name(layout.name() + ".Key");
        layout.key().forEach(index -> add(keyBuilder, layout.slots().get(index)));
        key = keyBuilder.build();
        boolean patch = layout.slots().stream().anyMatch(Deltas::isDelta);
        row = row(layout, patch ? ".Delta.Value" : ".Value");
        envelope = patch ? finish(named(".Delta.Envelope").field(Deltas.ROW, row), row) : envelope(row);
    }

    /** For an update whose before image has other columns or types. Avro allows one definition for each name. */
    Envelope envelopeFrom(RowLayout before) {
        return envelope(row(before, ".Before"));
    }

    private Envelope envelope(Schema before) {
        return finish(named(".Envelope").field("before", before).field("after", row), before);
    }

    private SchemaBuilder named(String suffix) {
        return SchemaBuilder.struct().name(layout.name() + suffix);
    }

    private Envelope finish(SchemaBuilder rows, Schema before) {
        Schema schema = rows.field("source", Metadata.SOURCE)
                .field("transaction", Metadata.BLOCK)
                .field("op", Schema.STRING_SCHEMA)
                .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
                .build();
        return new Envelope(schema, before, RecordSize.overhead(key) + RecordSize.overhead(schema));
    }

    private static Schema row(RowLayout layout, String suffix) {
        SchemaBuilder builder =
                SchemaBuilder.struct().name(layout.name() + suffix).optional();
        layout.slots().forEach(slot -> add(builder, slot));
        return builder.build();
    }

    private static void add(SchemaBuilder struct, RowLayout.Slot slot) {
        struct.field(slot.name(), slot.type().schema(slot.optional()));
    }
}
