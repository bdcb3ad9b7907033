package io.rowtail.connect.record;

import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * One version of a row as Connect's Java objects.
 *
 * @param values one for each slot of the layout
 * @param stored by slot, the stored values that their fields do not hold exactly
 * @param omitted by slot, the sizes of the values that were too large to send
 */
record RowImage(
        RowSchemas schemas, List<@Nullable Object> values, Map<Integer, Value> stored, Map<Integer, Long> omitted) {
    /** Leaving out a smaller value would save less than its header takes. */
    private static final int MIN_OMITTED_BYTES = 256;

    Struct key() {
        List<Integer> slots = schemas.layout.key();
        @Nullable Object[] key = new Object[slots.size()];
        for (int i = 0; i < key.length; i++) {
            key[i] = values.get(slots.get(i));
        }
        return Structs.of(schemas.key, key);
    }

    Struct row() {
        return Structs.of(schemas.row, values.toArray());
    }

    /** @param side the envelope's field that holds this image */
    void addHeaders(Headers headers, String side) {
        if (stored.isEmpty() && omitted.isEmpty()) {
            return;
        }
        stored.forEach((slot, value) ->
                headers.add("__rowtail.stored." + side + "." + name(slot), HeaderValues.stored(value)));
        omitted.forEach((slot, bytes) -> headers.addLong("__rowtail.omitted." + side + "." + name(slot), bytes));
    }

    /** What a slot takes as JSON, in its field and its header. */
    long size(int slot) {
        Value original = stored.get(slot);
        return RecordSize.json(values.get(slot)) + (original == null ? 0 : RecordSize.json(PlainType.unwrap(original)));
    }

    int largest() {
        return largestOf(IntStream.range(0, values.size())).orElseThrow();
    }

    /** The largest slot that is worth leaving out and is not part of the key. */
    Optional<Integer> largestOmissible() {
        return largestOf(IntStream.range(0, values.size())
                .filter(slot -> !schemas.layout.key().contains(slot) && size(slot) >= MIN_OMITTED_BYTES));
    }

    RowImage without(int slot) {
        RowImage smaller =
                new RowImage(schemas, new ArrayList<>(values), new TreeMap<>(stored), new TreeMap<>(omitted));
        smaller.values.set(slot, null);
        smaller.stored.remove(slot);
        smaller.omitted.put(slot, size(slot));
        return smaller;
    }

    private Optional<Integer> largestOf(IntStream slots) {
        return slots.boxed().max(Comparator.comparingLong(this::size));
    }

    private String name(int slot) {
        return schemas.layout.slots().get(slot).name();
    }
}
