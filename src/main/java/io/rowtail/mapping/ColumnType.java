package io.rowtail.mapping;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a column's values are taken to mean. Its {@code toString} is the name under which a store keeps it. */
public sealed interface ColumnType permits PlainType, NamedType, DecimalType, TimeType {
    String CHOICES = "int32, int64, float64, string, bytes, boolean, json, uuid, decimal(PRECISION,SCALE), date, time, "
            + "timestamp, micro_timestamp, nano_timestamp and zoned_timestamp";

    /** The outcome of a conversion that lost something, such as digits. */
    record Inexact(Object value) {}

    /** A value that is not NULL as this type's Java object, or as an {@link Inexact} one; null if it does not fit. */
    @Nullable
    Object fit(Value value);

    /** Reads a name as {@code column.types} takes it. */
    static ColumnType parse(String text) {
        String name = text.replaceAll("\\s", "").toLowerCase(Locale.ROOT);
        return Optional.<ColumnType>empty()
                .or(() -> NamedType.parse(name))
                .or(() -> DecimalType.parse(name))
                .or(() -> TimeType.parse(name))
                .orElseThrow(
                        () -> new RowtailException("'%s' is not a type. The types are %s.".formatted(text, CHOICES)));
    }
}
