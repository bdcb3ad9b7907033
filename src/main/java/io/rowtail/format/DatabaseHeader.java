package io.rowtail.format;

import io.rowtail.RowtailException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;

/**
 * The first 100 bytes of a database (file format, section 1.3).
 *
 * @param usableSize the page size less the bytes reserved at the end of each page
 * @param pageCount 0 where an old version of SQLite left the field stale, and the file's size counts
 * @param changeCounter outside WAL mode, rises by one with each commit, unless a connection keeps the file locked
 */
public record DatabaseHeader(
        int pageSize, int usableSize, boolean wal, long pageCount, Charset encoding, int changeCounter) {
    public static final int SIZE = 100;

    private static final byte[] MAGIC = "SQLite format 3\0".getBytes(StandardCharsets.US_ASCII);
    private static final int PAGE_SIZE = 16;
    private static final int READ_VERSION = 19;
    private static final int RESERVED_BYTES = 20;
    private static final int CHANGE_COUNTER = 24;
    private static final int PAGE_COUNT = 28;
    private static final int ENCODING = 56;
    private static final int USER_VERSION = 60;
    private static final int APPLICATION_ID = 68;
    private static final int VALID_FOR = 92;
    private static final int WAL_VERSION = 2;
    private static final int MIN_USABLE_SIZE = 480;

    public static DatabaseHeader parse(byte[] bytes, String file) {
        if (bytes.length < SIZE || !Arrays.equals(bytes, 0, MAGIC.length, MAGIC, 0, MAGIC.length)) {
            throw new RowtailException(
                    file + " is not a SQLite database, or is encrypted; name an unencrypted SQLite 3 file.");
        }
        int pageSize = decodePageSize(Bytes.u16(bytes, PAGE_SIZE));
        int usableSize = pageSize - (bytes[RESERVED_BYTES] & 0xff);
        if (!isPageSize(pageSize) || usableSize < MIN_USABLE_SIZE) {
            throw new CorruptDatabaseException(
                    file, 1, "its pages have %d bytes, %d of them usable".formatted(pageSize, usableSize));
        }
        int version = bytes[READ_VERSION] & 0xff;
        if (version > WAL_VERSION) {
            throw new RowtailException(
                    "%s has file format %d, which standard SQLite does not write; run PRAGMA journal_mode=DELETE or WAL on it."
                            .formatted(file, version));
        }
        boolean countIsValid = Bytes.i32(bytes, CHANGE_COUNTER) == Bytes.i32(bytes, VALID_FOR);
        long pageCount = countIsValid ? Integer.toUnsignedLong(Bytes.i32(bytes, PAGE_COUNT)) : 0;
        Charset encoding = switch (Bytes.i32(bytes, ENCODING) & 3) {
            case 2 -> StandardCharsets.UTF_16LE;
            case 3 -> StandardCharsets.UTF_16BE;
            default -> StandardCharsets.UTF_8; // 0 until the first table is created
        };
        return new DatabaseHeader(
                pageSize, usableSize, version == WAL_VERSION, pageCount, encoding, Bytes.i32(bytes, CHANGE_COUNTER));
    }

    /** The two fields that are the application's own, by the names of their pragmas. */
    public static Map<String, Integer> applicationFields(byte[] bytes) {
        return Map.of(
                "user_version", Bytes.i32(bytes, USER_VERSION), "application_id", Bytes.i32(bytes, APPLICATION_ID));
    }

    /** Reads a 16-bit page size, in which 1 stands for 65536. */
    public static int decodePageSize(int stored) {
        return stored == 1 ? 65536 : stored;
    }

    public static boolean isPageSize(int bytes) {
        return bytes >= 512 && bytes <= 65536 && Integer.bitCount(bytes) == 1;
    }
}
