package io.rowtail.connect.verify;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Objects;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** One field of a table's records. It turns the values of both sides into {@link Cells}. */
final class ComparedField {
    final String name;
    /** The name of its column in the sink. */
    final String column;

    final FieldKind kind;
    final ValueRange range = new ValueRange();
    private final Dialect dialect;
    private final long nanosPerUnit;
    private final int scale;
    private boolean hasMisfits;

    ComparedField(Field field, SinkSettings sink) {
        name = field.name();
        column = sink.stored(name);
        dialect = sink.dialect;
        Schema schema = field.schema();
        kind = FieldKind.of(schema);
        String unit = Objects.requireNonNullElse(schema.name(), "");
        nanosPerUnit = unit.contains(".Nano") ? 1 : unit.contains(".Micro") ? 1000 : 1_000_000;
        scale = kind == FieldKind.DECIMAL ? Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD)) : 0;
    }

    /** Takes what the connector would put into the field. */
    @Nullable
    Object sent(@Nullable Object value) {
        if (value == null) {
            return null;
        }
        Object cell = convert(value);
        range.add(cell);
        return common(cell);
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
        if (value instanceof String text) {
            return convertText(text);
        } else if (value instanceof Double real) {
            return Cells.number(real);
        } else if (value instanceof BigDecimal decimal) {
            return Cells.number(decimal);
        } else if (value instanceof Boolean truth) {
            return truth ? 1L : 0L;
        } else if (value instanceof java.util.Date date) {
            return time(LocalDateTime.ofInstant(date.toInstant(), ZoneOffset.UTC));
        } else if (!(value instanceof Number number)) {
            return value;
        } else if (kind.isNumber()) {
            return value instanceof Long ? value : (Object) number.longValue();
        } else if (kind == FieldKind.DATE) {
            return LocalDate.ofEpochDay(number.longValue());
        } else {
            long perSecond = 1_000_000_000 / nanosPerUnit;
            return time(LocalDateTime.ofEpochSecond(
                    Math.floorDiv(number.longValue(), perSecond),
                    (int) (Math.floorMod(number.longValue(), perSecond) * nanosPerUnit),
                    ZoneOffset.UTC));
        }
    }

    private Object convertText(String text) {
        if (kind == FieldKind.ZONED_TIMESTAMP) {
            try {
                return time(LocalDateTime.ofInstant(OffsetDateTime.parse(text).toInstant(), ZoneOffset.UTC));
            } catch (DateTimeParseException misfit) {
                // It is sent as it is stored.
            }
        }
        hasMisfits |= kind != FieldKind.STRING && kind != FieldKind.JSON && kind != FieldKind.UUID;
        return text;
    }

    private Object time(LocalDateTime time) {
        LocalDateTime kept = dialect.stored(time);
        return kind == FieldKind.DATE ? kept.toLocalDate() : kind == FieldKind.TIME ? kept.toLocalTime() : kept;
    }

    /** The type of a column that holds all that has been sent. */
    String sqlType(boolean inKey) {
        return (hasMisfits ? FieldKind.STRING : kind).sqlType(dialect, scale, inKey);
    }
}
