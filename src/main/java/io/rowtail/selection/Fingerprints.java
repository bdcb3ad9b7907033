package io.rowtail.selection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import java.util.regex.Pattern;

/**
 * A value as one number: 56 bits of hash, and in the low byte a guess at how many bits of information the value has.
 * A value keeps its fingerprint when a column's affinity converts it, as from 12 to 12.0 or '12'. They are stored.
 */
final class Fingerprints {
    static final long NULL = 0;

    private static final long FNV_BASIS = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;
    private static final int BITS_PER_BYTE = 4;
    private static final int MAX_BITS = 64;
    private static final Pattern INTEGER = Pattern.compile("-?\\d{1,18}");
    private static final Pattern BOOLEAN = Pattern.compile("(?i)true|false");

    private Fingerprints() {}

    /** One for each column, and then one for the rowid. */
    static long[] of(Row row) {
        long[] prints = new long[row.values().size() + 1];
        for (int i = 0; i < row.values().size(); i++) {
            prints[i] = of(row.values().get(i));
        }
        row.rowid().ifPresent(rowid -> prints[prints.length - 1] = of(rowid));
        return prints;
    }

    static long of(Value value) {
        if (value instanceof Value.Null) {
            return NULL;
        }
        if (value instanceof Value.Int integer) {
            return of(integer.value());
        }
        if (value instanceof Value.Real real && real.value() == (double) (long) real.value()) {
            return of((long) real.value());
        }
        Object plain = PlainType.unwrap(value);
        return plain instanceof byte[] bytes ? of(bytes) : of(plain.toString());
    }

    /** The value that a literal default gives, and NULL for none. */
    static long ofDefault(String sql) {
        return sql.length() > 1 && sql.startsWith("'")
                ? of(sql.substring(1, sql.length() - 1).replace("''", "'"))
                : sql.isEmpty() ? NULL : of(sql);
    }

    static int bits(long print) {
        return Math.max(0, (int) (print & 0xff) - 1);
    }

    /** The values of some columns together. */
    static long combine(long[] row, int[] columns) {
        long hash = FNV_BASIS;
        for (int column : columns) {
            hash = (hash ^ row[column]) * FNV_PRIME;
        }
        return hash;
    }

    private static long of(String text) {
        if (INTEGER.matcher(text).matches()) {
            return of(Long.parseLong(text));
        }
        return BOOLEAN.matcher(text).matches() ? of(Boolean.parseBoolean(text) ? 1 : 0) : of(text.getBytes(UTF_8));
    }

    private static long of(long number) {
        return pack(number * FNV_PRIME, Long.SIZE - Long.numberOfLeadingZeros(number < 0 ? ~number : number));
    }

    private static long of(byte[] bytes) {
        long hash = FNV_BASIS;
        for (byte next : bytes) {
            hash = (hash ^ (next & 0xff)) * FNV_PRIME;
        }
        return pack(hash, Math.min(bytes.length, MAX_BITS / BITS_PER_BYTE) * BITS_PER_BYTE);
    }

    private static long pack(long hash, int bits) {
        return (hash << Byte.SIZE) | (bits + 1);
    }
}
