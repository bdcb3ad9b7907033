package io.rowtail.format;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a record (file format, section 2.1): a varint header size, a varint serial type for each field, then the
 * fields. Types are 0 NULL, 1 to 6 integers, 7 a real, 8 and 9 the integers 0 and 1, from 12 even blobs and odd text.
 */
final class RecordReader {
    /** SQLite's own bound: 32,768 columns. */
    static final int MAX_HEADER_BYTES = 98_307;

    private static final int REAL = 7;
    private static final int ZERO = 8;
    private static final int ONE = 9;
    private static final int FIRST_BLOB = 12;
    private static final byte[] FIXED_SIZES = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0};

    private final Cell cell;
    private final byte[] bytes;
    private final int end;
    private final int headerEnd;
    private int at;

    RecordReader(Cell cell, byte[] bytes, int start, int end) {
        this.cell = cell;
        this.bytes = bytes;
        this.end = end;
        at = start;
        long headerSize = varint(end);
        if (headerSize < at - start || headerSize > end - start) {
            throw corrupt("a record of %d bytes has a header of %d".formatted(end - start, headerSize));
        }
        headerEnd = start + (int) headerSize;
    }

    int read(Value[] fields) {
        int count = 0;
        int body = headerEnd;
        while (at < headerEnd && count < fields.length) {
            long type = varint(headerEnd);
            long size = sizeOf(type);
            checkFits(count, size, end - body);
            fields[count++] = value(type, bytes, body, (int) size);
            body += (int) size;
        }
        if (at == headerEnd && body != end) {
            throw corrupt("a record is %d bytes longer than its fields".formatted(end - body));
        }
        return count;
    }

    /** See {@link Cell#readField}. The reader needs only the header, from the record's first byte. */
    @Nullable
    Value readField(int wanted, long maxBytes) {
        int body = headerEnd;
        for (int field = 0; at < headerEnd; field++) {
            long type = varint(headerEnd);
            long size = sizeOf(type);
            checkFits(field, size, cell.size() - body);
            if (field == wanted && size <= maxBytes) {
                RecordStream record = new RecordStream(cell);
                record.skip(body);
                return value(type, record.take((int) size), 0, (int) size);
            }
            body += (int) size;
        }
        return null;
    }

    private void checkFits(int field, long size, int left) {
        if (size > left) {
            throw corrupt("field %d of a record needs %d bytes; %d are left".formatted(field, size, left));
        }
    }

    /** Without the rowid, which may be a key that the settings hide. */
    private CorruptDatabaseException corrupt(String problem) {
        return cell.page().corrupt(problem);
    }

    int largestField() {
        int largest = 0;
        long most = 0;
        for (int field = 0; at < headerEnd; field++) {
            long size = sizeOf(varint(headerEnd));
            if (size > most) {
                most = size;
                largest = field;
            }
        }
        return largest;
    }

    private long varint(int limit) {
        int start = at;
        at = Varint.end(bytes, start, limit);
        if (at > limit) {
            throw corrupt("a record's header is cut short");
        }
        return Varint.read(bytes, start, at);
    }

    private long sizeOf(long type) {
        if (type >= FIRST_BLOB) {
            return (type - FIRST_BLOB) >> 1;
        }
        if (type < 0 || type > ONE) {
            throw corrupt("a record has a field of the unknown type " + type);
        }
        return FIXED_SIZES[(int) type];
    }

    private Value value(long type, byte[] bytes, int offset, int size) {
        if (type >= FIRST_BLOB) {
            return (type & 1) == 0
                    ? new Value.Blob(Arrays.copyOfRange(bytes, offset, offset + size))
                    : Value.text(bytes, offset, size, cell.page().image.encoding());
        }
        if (type == 0) {
            return Value.NULL;
        }
        if (type == REAL) {
            double real = Double.longBitsToDouble(Bytes.i64(bytes, offset));
            return Double.isNaN(real) ? Value.NULL : new Value.Real(real);
        }
        if (type >= ZERO) {
            return new Value.Int(type - ZERO);
        }
        long integer = bytes[offset];
        for (int i = 1; i < size; i++) {
            integer = integer << 8 | (bytes[offset + i] & 0xff);
        }
        return new Value.Int(integer);
    }
}
