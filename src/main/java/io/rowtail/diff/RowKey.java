package io.rowtail.diff;

import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;

/**
 * A row's identity as bytes: the exact values of its primary key, and its rowid if there is no key or a NULL in it. No
 * identity is a prefix of another, so equal ones sort next to each other whatever follows them.
 */
final class RowKey {
    private static final int DIGEST_BYTES = 32;
    private static final int MAX_VALUE_BYTES = 2 + DIGEST_BYTES;

    private final int[] columns;

    RowKey(Table table) {
        columns = names(table).stream().mapToInt(table::indexOf).toArray();
    }

    /** The key's columns in declared order. Rows can match only between tables with the same list. */
    static List<String> names(Table table) {
        return table.columns().stream()
                .filter(column -> column.keyPosition() > 0)
                .map(Column::name)
                .toList();
    }

    byte[] of(Row row) {
        ByteBuffer key = ByteBuffer.allocate(columns.length * MAX_VALUE_BYTES + Long.BYTES);
        boolean needsRowid = columns.length == 0;
        for (int column : columns) {
            Value value = row.values().get(column);
            byte[] bytes = Value.bytes(value, StandardCharsets.UTF_8);
            if (value instanceof Value.Int integer) {
                key.put((byte) 'i').putLong(integer.value());
            } else if (value instanceof Value.Real real) {
                key.put((byte) 'r').putDouble(real.value());
            } else if (bytes != null) {
                put(key, value instanceof Value.Text ? 't' : value instanceof Value.Blob ? 'b' : 'x', bytes);
            } else {
                key.put((byte) 'n');
                needsRowid = true;
            }
        }
        if (needsRowid) {
            key.putLong(row.rowid().orElse(0));
        }
        return Arrays.copyOf(key.array(), key.position());
    }

    /** A long value stands in as its SHA-256, which keeps a sort's entries small. */
    private static void put(ByteBuffer key, char type, byte[] bytes) {
        key.put((byte) type);
        if (bytes.length <= DIGEST_BYTES) {
            key.put((byte) bytes.length).put(bytes);
            return;
        }
        try {
            key.put((byte) -1).put(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JVM has SHA-256.", e);
        }
    }
}
