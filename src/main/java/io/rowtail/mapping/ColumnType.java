package io.rowtail.mapping;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a column's values are taken to mean. */
public sealed interface ColumnType permits PlainType, DecimalType, TimeType {
    String CHOICES = "int32, int64, float64, string, bytes, boolean, json, uuid, decimal(PRECISION,SCALE), date, time, "
            + "timestamp, micro_timestamp, nano_timestamp and zoned_timestamp";

    /** The outcome of a conversion that lost something, such as digits. */
    record Inexact(Object value) {}

    /** A value that is not NULL as this type's Java object, or as an {@link Inexact} one; null if it does not fit. */
    @Nullable
    Object fit(Value value);

    /** Whether a column that already has this value can be given this type. That asks more than {@link #fit} does. */
    boolean holds(Value value);

    default boolean fitsExactly(Value value) {
        Object fitted = fit(value);
        return fitted != null && !(fitted instanceof Inexact);
    }

    /** Whether applications write this value for "none". It counts as NULL where the type has no place for it. */
    default boolean isBlank(Value value) {
        return value instanceof Value.Text text && text.value().isEmpty();
    }

    /** The name that {@link #parse} reads. */
    @JsonValue
    @Override
    String toString();

    /** Reads a name as {@code column.types} takes it. */
    @JsonCreator
    static ColumnType parse(String text) {
        String name = text.replaceAll("\\s", "").toLowerCase(Locale.ROOT);
        return Optional.<ColumnType>empty()
                .or(() -> PlainType.parse(name))
                .or(() -> DecimalType.parse(name))
                .or(() -> TimeType.parse(name))
                .orElseThrow(
                        () -> new RowtailException("'%s' is not a type. The types are %s.".formatted(text, CHOICES)));
    }
}
