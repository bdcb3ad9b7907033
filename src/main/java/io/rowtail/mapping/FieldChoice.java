package io.rowtail.mapping;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.rowtail.format.Value;
import io.rowtail.mapping.TimeType.Kind;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a contract says of one field.
 *
 * @param declared for each declaration that the column is known to have had, the type that it prefers
 * @param former the type that a sink's column was made for, if a migration has since allowed values that it would round
 * @param spelling how the keys are written, where that {@linkplain Spelling#matters matters}
 * @param borrowed whether the unit of a time is only another column's, until a value shows its own
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record FieldChoice(
        ColumnType type,
        List<ColumnType> declared,
        @Nullable ColumnType former,
        @Nullable Spelling spelling,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean borrowed) {

    /** This, or what it becomes as a value shows the unit of a time or the spelling of a key. Neither changes a schema. */
    public FieldChoice learn(Value value) {
        TimeCount unit = TimeCount.evidentIn(value);
        boolean getsOwnUnit = borrowed && unit != TimeCount.AUTO;
        ColumnType known = type;
        if (type instanceof TimeType time) {
            known = getsOwnUnit ? new TimeType(time.kind(), unit) : time.orUnit(unit);
        }
        Spelling shared =
                spelling == null || !known.fitsExactly(value) ? null : spelling.and(Spelling.of(known, value));
        Spelling next = shared != null && shared.exists() ? shared : spelling;
        return known.equals(type) && Objects.equals(next, spelling) && !getsOwnUnit
                ? this
                : new FieldChoice(known, declared, former, next, borrowed && !getsOwnUnit);
    }

    /** With the type of a column that is declared alike. */
    public FieldChoice following(ColumnType other) {
        boolean hasUnit = other instanceof TimeType time && time.count() != TimeCount.AUTO;
        return new FieldChoice(other, declared, null, null, hasUnit);
    }

    /** Knows that a sink may have been made for another entry of the column, such as a key's earlier declaration. */
    public FieldChoice after(FieldChoice earlier) {
        ColumnType made = Objects.requireNonNullElse(earlier.former, earlier.type);
        return rounds(made, Objects.requireNonNullElse(former, type))
                ? new FieldChoice(type, declared, made, spelling, borrowed)
                : this;
    }

    /**
     * What it becomes once a migration declares the column otherwise. A type never narrows, as other databases and
     * the sinks still have the wider values.
     *
     * @param preferred the type that the new declaration prefers
     * @param needed the one that it would get
     * @param stillHolds whether the present type holds all values
     * @param compatible whether a reader of the new schema must be able to read the old, by Avro's rules
     */
    FieldChoice retype(ColumnType preferred, ColumnType needed, boolean stillHolds, boolean compatible) {
        boolean related = areRelated(type, needed);
        boolean wanted = related
                ? width(needed) > width(type)
                : needed == PlainType.BYTES || (type != PlainType.BYTES && (needed == PlainType.STRING || !stillHolds));
        boolean changes = wanted && (!compatible || isPromotion(needed));
        return new FieldChoice(
                changes ? needed : type,
                Stream.concat(declared.stream(), Stream.of(preferred)).toList(),
                changes && !related ? null : rounds(type, needed) && former == null ? type : former,
                spelling,
                borrowed);
    }

    /** A sink casts a number or a time to its column's type without a word. It refuses anything else. */
    private static boolean rounds(ColumnType sink, ColumnType sent) {
        return areRelated(sink, sent) && width(sent) > width(sink) && sink != PlainType.BOOLEAN;
    }

    private static boolean areRelated(ColumnType one, ColumnType other) {
        return family(one) == family(other) && family(one) != Family.OTHER;
    }

    private boolean isPromotion(ColumnType to) {
        return (type == PlainType.INT64 && (to == PlainType.FLOAT64 || to == PlainType.DECIMAL))
                || (to == PlainType.STRING && (type == PlainType.JSON || type == PlainType.UUID_TEXT));
    }

    private enum Family {
        NUMBER,
        INSTANT,
        OTHER
    }

    private static Family family(ColumnType type) {
        if (type instanceof TimeType time) {
            return time.kind() == Kind.TIME ? Family.OTHER : Family.INSTANT;
        }
        return width(type) >= 0 ? Family.NUMBER : Family.OTHER;
    }

    /** Orders the types of one family. */
    private static int width(ColumnType type) {
        if (type instanceof TimeType time) {
            return time.kind() == Kind.DATE ? 0 : 1;
        }
        if (type instanceof DecimalType decimal) {
            return 1 + decimal.scale();
        }
        return switch ((PlainType) type) {
            case BOOLEAN -> 0;
            case INT32, INT64 -> 1;
            case FLOAT64, DECIMAL -> Integer.MAX_VALUE;
            default -> -1;
        };
    }
}
