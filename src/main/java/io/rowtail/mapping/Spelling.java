package io.rowtail.mapping;

import io.rowtail.format.Value;
import io.rowtail.schema.Affinity;
import io.rowtail.schema.Column;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * A way of writing keys. A type reads many, such as a UUID in either case, so two rows could get one key. Values that
 * share a spelling cannot: each converted value has only one way of being written in it.
 *
 * @param form the storage class, and all of a text's layout that does not vary; empty for any
 * @param styles a bit for each style that the values so far are in. A value can be in several, as 1234 is in both cases
 */
public record Spelling(String form, int styles) {
    public static final Spelling ANY = new Spelling("", -1);

    private static final Spelling NONE = new Spelling("", 0);
    private static final Spelling NUMBER = new Spelling("number", -1);
    private static final Spelling TEXT = new Spelling("text", -1);
    private static final Spelling BLOB = new Spelling("blob", -1);
    private static final Pattern AS_NUMBERS_ARE_SENT = Pattern.compile("-?(\\d+(\\.\\d+(E-?\\d+)?)?|Infinity)");
    private static final Pattern PLAIN_NUMBER = Pattern.compile("(?!-0\\.?0*$)-?(0|[1-9]\\d*)(\\.\\d+)?");

    private static final int LOWER_CASE = 1;
    private static final int UPPER_CASE = 2;

    // The styles of a fraction. Bit n stands for always n digits, and bit 10 + n for n digits unless it is zero.
    private static final int MAX_DIGITS = 9;
    private static final int UNLESS_ZERO = 10;
    private static final int ALL_UNLESS_ZERO = 0x3ff << UNLESS_ZERO;
    private static final int NO_TRAILING_ZEROS = 1 << 20;

    /** False where SQLite itself stores each key in only one way. */
    public static boolean matters(Column column, ColumnType type) {
        return !(type == PlainType.INT64 && column.affinity() == Affinity.INTEGER)
                && !(type == PlainType.STRING && column.affinity() != Affinity.BLOB);
    }

    /** Of a value that fits the type. */
    static Spelling of(ColumnType type, Value value) {
        if (!(value instanceof Value.Text stored)) {
            boolean isRounded = type instanceof TimeType time
                    && value instanceof Value.Real real
                    && time.count().rounds(real.value());
            return isRounded ? NONE : PlainType.isBinary(value) ? BLOB : NUMBER;
        }
        String text = stored.value();
        if (type instanceof TimeType) {
            return ofTime(text);
        }
        return switch (type instanceof PlainType plain ? plain : PlainType.DECIMAL) {
            case STRING -> AS_NUMBERS_ARE_SENT.matcher(text).matches() ? TEXT : ANY;
            case BYTES, JSON -> TEXT;
            case BOOLEAN ->
                ofLetters(Character.isDigit(text.charAt(0)) ? "digit" : text.length() == 1 ? "letter" : "word", text);
            case UUID, UUID_LITTLE_ENDIAN, UUID_TEXT -> ofLetters("length " + text.length(), text);
            case INT32, INT64, FLOAT64, DECIMAL ->
                isPlainNumber(text)
                        ? new Spelling("text", fractionStyles(text, text.indexOf('.'), text.length()))
                        : NONE;
        };
    }

    /** Whether text is a number without a plus sign, an exponent or leading zeros. */
    static boolean isPlainNumber(String text) {
        return PLAIN_NUMBER.matcher(text).matches();
    }

    /** What the values of both have in common. */
    Spelling and(Spelling other) {
        boolean agree = form.equals(other.form) || form.isEmpty() || other.form.isEmpty();
        return agree ? new Spelling(form.isEmpty() ? other.form : form, styles & other.styles) : NONE;
    }

    boolean exists() {
        return styles != 0;
    }

    private static Spelling ofLetters(String form, String text) {
        int lower = text.equals(text.toLowerCase(Locale.ROOT)) ? LOWER_CASE : 0;
        return new Spelling(form, lower | (text.equals(text.toUpperCase(Locale.ROOT)) ? UPPER_CASE : 0));
    }

    /** The offset is part of the form, since a sink keeps only the instant. */
    private static Spelling ofTime(String text) {
        int clockEnd = TimeText.clockEnd(text);
        int point = text.lastIndexOf('.', clockEnd - 1);
        StringBuilder form = new StringBuilder();
        for (int i = 0; i < (point < 0 ? clockEnd : point); i++) {
            form.append(Character.isDigit(text.charAt(i)) ? '0' : text.charAt(i));
        }
        return new Spelling(
                form.append(text, clockEnd, text.length()).toString(), fractionStyles(text, point, clockEnd));
    }

    private static int fractionStyles(String text, int point, int end) {
        if (point < 0) {
            return 1 | ALL_UNLESS_ZERO | NO_TRAILING_ZEROS;
        }
        int digits = end - point - 1;
        if (digits == 0 || digits > MAX_DIGITS) {
            return 0;
        }
        boolean isZero = text.regionMatches(point + 1, "000000000", 0, digits);
        return (1 << digits)
                | (isZero ? 0 : 1 << (UNLESS_ZERO + digits))
                | (text.charAt(end - 1) == '0' ? 0 : NO_TRAILING_ZEROS);
    }
}
