package io.rowtail.connect.record;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Makes a struct of values that are known to fit its schema. {@link Struct#put} validates its value, and a nested struct
 * anew at each level, which takes longer than decoding the row. So this fills the struct's private array. A subclass
 * would need no such access, but Kafka's structs never equal an instance of one.
 */
final class Structs {
    /** Null if a later Kafka keeps the values elsewhere, which then only costs time. */
    private static final @Nullable VarHandle VALUES = values();

    private Structs() {}

    /** @param values one for each field, in order; the array is not kept */
    static Struct of(Schema schema, @Nullable Object... values) {
        Struct struct = new Struct(schema);
        if (VALUES == null) {
            schema.fields().forEach(field -> struct.put(field, values[field.index()]));
        } else {
            Object[] own = (Object[]) VALUES.get(struct);
            System.arraycopy(values, 0, own, 0, own.length);
        }
        return struct;
    }

    private static @Nullable VarHandle values() {
        try {
            return MethodHandles.privateLookupIn(Struct.class, MethodHandles.lookup())
                    .findVarHandle(Struct.class, "values", Object[].class);
        } catch (ReflectiveOperationException absent) {
            return null;
        }
    }
}
