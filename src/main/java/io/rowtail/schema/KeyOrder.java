package io.rowtail.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;

/**
 * The order of a table's b-tree (file format, section 2.2): that of the first fields of its records, or of the rowid.
 */
public record KeyOrder(List<Field> fields) {
    static final KeyOrder OF_ROWIDS = new KeyOrder(List.of(new Field("BINARY", false)));

    /** One field of the key, with the name of its collation in upper case. */
    public record Field(String collation, boolean descending) {}

    /** False if it depends on a collation of the application's. */
    public boolean isKnown() {
        return fields.stream().allMatch(field -> field.collation.matches("BINARY|NOCASE|RTRIM"));
    }

    public int compare(List<Value> one, List<Value> other, Charset encoding) {
        for (int i = 0; i < fields.size(); i++) {
            int order = compare(one.get(i), other.get(i), fields.get(i).collation, encoding);
            if (order != 0) {
                return fields.get(i).descending ? -order : order;
            }
        }
        return 0;
    }

    private static int compare(Value one, Value other, String collation, Charset encoding) {
        if (rank(one) != rank(other) || one instanceof Value.Null) {
            return rank(one) - rank(other);
        }
        if (one instanceof Value.Int || one instanceof Value.Real) {
            return number(one).compareTo(number(other));
        }
        if (one instanceof Value.Blob || collation.equals("BINARY")) {
            return Arrays.compareUnsigned(bytes(one, encoding), bytes(other, encoding));
        }
        // SQLite has the other two for UTF-8 only.
        byte[] some = bytes(one, UTF_8);
        byte[] others = bytes(other, UTF_8);
        return collation.equals("NOCASE")
                ? compareFolded(some, others)
                : Arrays.compareUnsigned(some, 0, trimmedLength(some), others, 0, trimmedLength(others));
    }

    private static int rank(Value value) {
        if (value instanceof Value.Text || value instanceof Value.InvalidText) {
            return 2;
        }
        return value instanceof Value.Null ? 0 : value instanceof Value.Blob ? 3 : 1;
    }

    private static BigDecimal number(Value value) {
        if (value instanceof Value.Real real) {
            return Double.isFinite(real.value())
                    ? new BigDecimal(real.value())
                    : new BigDecimal(real.value() > 0 ? "9e999" : "-9e999");
        }
        return BigDecimal.valueOf(((Value.Int) value).value());
    }

    private static byte[] bytes(Value value, Charset encoding) {
        return requireNonNull(Value.bytes(value, encoding));
    }

    /** Folds ASCII alone, and looks no further than a NUL. */
    private static int compareFolded(byte[] one, byte[] other) {
        for (int i = 0; i < Math.min(one.length, other.length); i++) {
            if (lower(one[i]) != lower(other[i])) {
                return lower(one[i]) - lower(other[i]);
            }
            if (one[i] == 0) {
                break;
            }
        }
        return one.length - other.length;
    }

    private static int lower(byte letter) {
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : Byte.toUnsignedInt(letter);
    }

    private static int trimmedLength(byte[] text) {
        int length = text.length;
        while (length > 0 && text[length - 1] == ' ') {
            length--;
        }
        return length;
    }
}
