package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.RowtailException;
import io.rowtail.connect.record.Deltas;
import io.rowtail.delta.Patch;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * For consumers: turns the records of {@code delta.columns} back into ordinary updates. Give it every record of a
 * table's topic in order, from each row's snapshot or insert on, as a converter reads them with their schemas. It needs
 * only connect-api, and is for one thread.
 */
public final class DeltaExpander {
    private final Function<Struct, @Nullable Struct> latest;
    private final BiConsumer<Struct, Struct> keep;
    private final Runnable forgetAll;

    /**
     * @param latest where it keeps each key's latest event. A consumer that restarts in mid-topic needs a map that is as
     *     durable as its offsets.
     */
    public DeltaExpander(Map<Struct, Struct> latest) {
        this(latest::get, (key, event) -> latest.put(key, withoutBefore(event)), latest::clear);
    }

    DeltaExpander(Function<Struct, @Nullable Struct> latest, BiConsumer<Struct, Struct> keep, Runnable forgetAll) {
        this.latest = latest;
        this.keep = keep;
        this.forgetAll = forgetAll;
    }

    /**
     * The record's value as an ordinary envelope. It is empty for a tombstone, and for a delta that has been seen before,
     * as happens after a worker's crash.
     *
     * @throws RowtailException if the row's earlier value is missing or wrong, or the delta is damaged
     */
    public Optional<Struct> expand(@Nullable Struct key, @Nullable Struct value) {
        if (value == null) {
            return Optional.empty();
        }
        if (key == null) {
            // Only a truncate event has no key.
            forgetAll.run();
            return Optional.of(value);
        }
        Struct whole = value;
        if (Deltas.OP.equals(value.getString("op"))) {
            Struct previous = latest.apply(key);
            if (previous != null && isRepeat(value.getStruct("source"), previous.getStruct("source"))) {
                return Optional.empty();
            }
            if (previous == null || previous.get("after") == null) {
                throw missing(value);
            }
            whole = update(previous.getStruct("after"), value);
        }
        // A delete stays too, as it is what shows the row's earlier deltas to be repeats.
        keep.accept(key, whole);
        return Optional.of(whole);
    }

    private static Struct withoutBefore(Struct event) {
        Struct kept = new Struct(event.schema());
        for (Field field : event.schema().fields()) {
            kept.put(field, field.name().equals("before") ? null : event.get(field));
        }
        return kept;
    }

    /** A connector that starts afresh may use a number again, but at a later time. */
    private static boolean isRepeat(Struct source, Struct previous) {
        return source.getInt64("txId") <= previous.getInt64("txId")
                && source.getInt64("ts_ms") <= previous.getInt64("ts_ms");
    }

    private static Struct update(Struct before, Struct value) {
        Struct patch = value.getStruct(Deltas.ROW);
        SchemaBuilder row = SchemaBuilder.struct().name(before.schema().name()).optional();
        for (Field field : patch.schema().fields()) {
            Field base = isDelta(field) ? before.schema().field(field.name()) : field;
            if (base == null || (isDelta(field) && before.get(base) == null)) {
                throw missing(value);
            }
            row.field(field.name(), base.schema());
        }
        Struct after = new Struct(row.build());
        for (Field field : patch.schema().fields()) {
            String name = field.name();
            after.put(name, isDelta(field) ? apply(patch.getStruct(name), before, name) : patch.get(field));
        }

        SchemaBuilder envelope = SchemaBuilder.struct()
                .name(value.schema().name().replaceFirst("Delta\\.Envelope$", "Envelope"))
                .field("before", before.schema())
                .field("after", after.schema());
        var shared = value.schema().fields().stream()
                .filter(field -> !field.name().equals(Deltas.ROW))
                .toList();
        shared.forEach(field -> envelope.field(field.name(), field.schema()));
        Struct update = new Struct(envelope.build()).put("before", before).put("after", after);
        shared.forEach(field -> update.put(field.name(), value.get(field)));
        return update.put("op", "u");
    }

    private static boolean isDelta(Field field) {
        return field.schema().type() == Schema.Type.STRUCT && field.schema().field(Deltas.DELTA) != null;
    }

    private static Object apply(Struct delta, Struct before, String column) {
        Patch patch = new Patch(delta.getBytes(Deltas.DELTA), delta.getInt64(Deltas.CRC));
        if (!(before.get(column) instanceof String text)) {
            return patch.apply(before.getBytes(column));
        }
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(patch.apply(text.getBytes(UTF_8))))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new RowtailException(
                    "Column %s was text, and a delta has made it bytes. Ask for a snapshot with snapshot.request.id."
                            .formatted(column),
                    e);
        }
    }

    private static RowtailException missing(Struct value) {
        return new RowtailException(
                "A delta for table %s came without the row that it changes. Read the topic from its start, or ask for a snapshot with snapshot.request.id."
                        .formatted(value.getStruct("source").getString("table")));
    }
}
