package io.rowtail.connect.record;

import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** A Connect type, and how stored values become its Java objects. */
record FieldType(Supplier<SchemaBuilder> builder, Conversion conversion) {
    /** See {@link ColumnType#fit}. */
    interface Conversion {
        @Nullable
        Object apply(Value value);

        /** Passes what fits through the encoder, which gives null for what the Connect type cannot hold. */
        default <T> Conversion then(Class<T> fitted, Function<T, @Nullable Object> encoder) {
            return value -> {
                Object result = apply(value);
                if (result instanceof ColumnType.Inexact inexact) {
                    Object encoded = encoder.apply(fitted.cast(inexact.value()));
                    return encoded == null || encoded instanceof ColumnType.Inexact
                            ? encoded
                            : new ColumnType.Inexact(encoded);
                }
                return result == null ? null : encoder.apply(fitted.cast(result));
            };
        }
    }

    static FieldType debezium(Schema.Type type, String name, Conversion conversion) {
        return new FieldType(
                () -> SchemaBuilder.type(type).name("io.debezium." + name).version(1), conversion);
    }

    Schema schema(boolean optional) {
        return schema(optional, Map.of());
    }

    Schema schema(boolean optional, Map<String, String> parameters) {
        return (optional ? builder.get().optional() : builder.get())
                .parameters(parameters)
                .build();
    }
}
