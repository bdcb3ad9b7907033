package io.rowtail.connect.verify;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.NANOS;

import io.rowtail.connect.verify.SinkColumn.Storage;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** One field of a table's records. It turns the values of both sides into {@link Cells}. */
final class ComparedField {
    /** The name of its column in the sink. */
    final String column;

    /** Its place in the connector's rows. */
    final int slot;
    /** That column when the sink was last read. If there was none, it counts as NULL. */
    volatile @Nullable SinkColumn inSink;

    final FieldKind kind;
    final ValueRange range = new ValueRange();
    private final Dialect dialect;
    private final ChronoUnit unit;
    private final int scale;

    ComparedField(Field field, boolean inKey, SinkSettings sink) {
        slot = field.index();
        Schema schema = field.schema();
        // The sink prefers a propagated name. It reads a key's fields from the record's key, which has none.
        Map<String, String> parameters = inKey || schema.parameters() == null ? Map.of() : schema.parameters();
        column = sink.stored(parameters.getOrDefault("__debezium.source.column.name", field.name()));
        dialect = sink.dialect;
        kind = FieldKind.of(schema);
        String type = Objects.requireNonNullElse(schema.name(), "");
        unit = kind == FieldKind.DATE
                ? DAYS
                : type.contains(".Nano") ? NANOS : type.contains(".Micro") ? MICROS : MILLIS;
        scale = kind == FieldKind.DECIMAL ? Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD)) : 0;
    }

    /** Takes what the connector would put into the field, and notes it in the range. */
    void write(@Nullable Object value, CellBytes out) {
        if (value instanceof Double real) {
            range.addReal(real);
            out.addNumber(real);
        } else if (value instanceof Long whole && kind.isNumber()) {
            range.addWhole(whole);
            out.addWhole(whole);
        } else {
            Object cell = value == null ? null : convert(value);
            range.add(cell);
            out.add(common(cell));
        }
    }

    /** The cell of a value that no row has. */
    @Nullable
    Object cell(Object value) {
        return common(convert(value));
    }

    /** Takes what the sink's column holds. A number is the same number in a column of text. */
    @Nullable
    Object common(@Nullable Object cell) {
        if (!(cell instanceof String text) || kind == FieldKind.STRING) {
            return cell;
        }
        return switch (kind) {
            case JSON -> Cells.json(text);
            case UUID -> text.toLowerCase(Locale.ROOT);
            default -> kind.isNumber() ? Cells.number(text) : text;
        };
    }

    @SuppressWarnings("JavaUtilDate") // Connect's own types take no other class.
    private Object convert(Object value) {
        if (value instanceof String text && kind == FieldKind.ZONED_TIMESTAMP) {
            try {
                return moment(OffsetDateTime.parse(text).toInstant());
            } catch (DateTimeParseException misfit) {
                return text;
            }
        } else if (value instanceof Double real) {
            return Cells.number(real);
        } else if (value instanceof BigDecimal decimal) {
            return Cells.number(decimal);
        } else if (value instanceof Boolean truth) {
            return truth ? 1L : 0L;
        } else if (value instanceof java.util.Date date) {
            return moment(date.toInstant());
        } else if (value instanceof Number number && !kind.isNumber()) {
            return moment(Instant.EPOCH.plus(number.longValue(), unit));
        }
        return value instanceof Integer small ? (Object) small.longValue() : value;
    }

    /** Neither server keeps nanoseconds. PostgreSQL's driver rounds them, and MariaDB's cuts them off. */
    private Moment moment(Instant time) {
        Storage storage =
                kind == FieldKind.DATE ? Storage.DATE : kind == FieldKind.TIME ? Storage.TIME : Storage.TIMESTAMP;
        return Moment.of(storage, time.plusNanos(dialect == Dialect.POSTGRESQL ? 500 : 0));
    }

    /** The type of a column that holds all that has been sent. */
    String sqlType(boolean inKey) {
        boolean needsText = range.hasText() && kind != FieldKind.JSON && kind != FieldKind.UUID;
        return (needsText ? FieldKind.STRING : kind).sqlType(dialect, scale, inKey);
    }
}
