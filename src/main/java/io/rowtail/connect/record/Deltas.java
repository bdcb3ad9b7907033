package io.rowtail.connect.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.connect.record.RowLayout.Slot;
import io.rowtail.delta.Patch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * The form of an update in which some columns are deltas. It has its own {@code op}, and its row is in {@code patch}:
 * there is no {@code before} or {@code after} to take for a row, or for NULL. The schema's name still ends in
 * {@code .Envelope}, so that Debezium's consumers look for those fields and stop, where they would pass on or store a
 * value of any other name.
 */
public final class Deltas {
    public static final String OP = "p";
    public static final String ROW = "patch";
    public static final String DELTA = "delta";
    public static final String CRC = "crc32c";

    private static final FieldType TYPE = new FieldType(
            () -> SchemaBuilder.struct()
                    .name("io.rowtail.connect.Delta")
                    .field(DELTA, Schema.BYTES_SCHEMA)
                    .field(CRC, Schema.INT64_SCHEMA),
            value -> null);
    private static final Schema SCHEMA = TYPE.schema(false);

    private Deltas() {}

    /**
     * The after image with deltas in those of the given slots where they are smaller, if there are any. It works on the
     * images, which are masked, and which are what a consumer has.
     */
    static Optional<RowImage> patch(RowImage before, RowImage after, List<Integer> candidates, RecordScope scope) {
        RowLayout layout = after.schemas().layout;
        if (candidates.isEmpty()) {
            return Optional.empty();
        }
        List<Slot> slots = new ArrayList<>(layout.slots());
        List<@Nullable Object> values = new ArrayList<>(after.values());
        for (int i : candidates) {
            byte[] base = bytes(before.values().get(i));
            byte[] target = bytes(after.values().get(i));
            if (base != null && target != null) {
                Patch.between(base, target).ifPresent(patch -> {
                    slots.set(i, new Slot(slots.get(i).name(), TYPE, false));
                    values.set(i, new Struct(SCHEMA).put(DELTA, patch.delta()).put(CRC, patch.crc32c()));
                });
            }
        }
        return slots.equals(layout.slots())
                ? Optional.empty()
                : Optional.of(new RowImage(
                        scope.schemas(new RowLayout(layout.name(), slots, layout.key(), layout.parameters())),
                        values,
                        after.stored(),
                        after.omitted()));
    }

    /** Whether a record's value has this form. */
    public static boolean isPatch(Struct value) {
        String name = value.schema().name();
        return name != null
                && name.endsWith(".Delta.Envelope")
                && value.schema().field(ROW) != null;
    }

    static boolean isDelta(Slot slot) {
        return slot.type().equals(TYPE);
    }

    private static byte @Nullable [] bytes(@Nullable Object value) {
        return value instanceof String text ? text.getBytes(UTF_8) : value instanceof byte[] bytes ? bytes : null;
    }
}
