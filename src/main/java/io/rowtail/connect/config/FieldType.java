package io.rowtail.connect.config;

import static java.util.Objects.requireNonNull;

import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** A Connect type, and how stored values become its Java objects. */
public record FieldType(Supplier<SchemaBuilder> builder, Conversion conversion) {
    public interface Conversion {
        /** Null where the value, which is not NULL, cannot be converted exactly. */
        @Nullable
        Object apply(Value value);
    }

    private static final Map<PlainType, FieldType> PLAIN = new EnumMap<>(PlainType.class);

    static {
        for (PlainType type : PlainType.values()) {
            PLAIN.put(type, new FieldType(() -> SchemaBuilder.type(Schema.Type.valueOf(type.name())), type::fit));
        }
    }

    public static FieldType of(PlainType type) {
        return requireNonNull(PLAIN.get(type));
    }

    public Schema schema(boolean optional) {
        return (optional ? builder.get().optional() : builder.get()).build();
    }
}
