package io.rowtail.live.files;

import io.rowtail.format.Bytes;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.WalPosition;
import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The header of the {@code -shm} file (WAL-mode file format, section 2.1). Fields are in the host's byte order, but for
 * the salts. It is read, not mapped, because touching a mapping of a file that someone has truncated is a fault that the
 * JVM reports at some later point. Thread-safe.
 *
 * <pre>
 *   0  48 bytes, twice: version, -, iChange, isInit, checksum order, page size, mxFrame, nPage, checksum of frame
 *      mxFrame, salts, checksum of the 40 bytes before
 *  96  nBackfill, five read marks, eight lock bytes, nBackfillAttempted
 * </pre>
 */
public final class WalIndex {
    static final int SIZE = 136;
    public static final int READ_LOCK_0 = 123;
    public static final int READ_LOCKS = 5;
    static final int DEAD_MAN_LOCK = 128;

    private static final int COPY_BYTES = 48;
    private static final int CHANGE = 8;
    private static final int INITIALIZED = 12;
    private static final int BIG_ENDIAN_CHECKSUMS = 13;
    private static final int PAGE_SIZE = 14;
    private static final int LAST_FRAME = 16;
    private static final int PAGE_COUNT = 20;
    private static final int FRAME_CHECKSUM = 24;
    private static final int SALTS = 32;
    private static final int CHECKSUM = 40;
    private static final int BACKFILLED = 96;
    private static final int READ_MARKS = 100;
    private static final int BACKFILL_ATTEMPTED = 128;

    /**
     * What is committed.
     *
     * @param change rises by one with each transaction, across resets, and starts again at recovery
     * @param end the last commit's frame
     * @param pageSize like {@code pageCount}, meaningless while the log is empty
     */
    public record Header(int change, WalPosition end, boolean bigEndianChecksums, int pageSize, int pageCount) {
        public int frames() {
            return end.frame();
        }

        public long salts() {
            return end.salts();
        }

        /** Whether the log ends there, as far as the position has a checksum to tell by. */
        public boolean endsAt(@Nullable WalPosition position) {
            return position != null
                    && position.frame() == frames()
                    && (position.checksum() == 0 || position.checksum() == end.checksum());
        }
    }

    /**
     * The file at one moment.
     *
     * @param header null while it is being written or needs recovery
     * @param backfilled how many frames checkpoints have copied into the database
     * @param attempted how many frames the latest checkpoint set out to copy
     * @param readMarks for each read lock, the frame past which no checkpoint goes while it is held
     */
    public record State(@Nullable Header header, int backfilled, int attempted, List<Long> readMarks) {}

    private final SharedFile file;
    private final byte[] bytes = new byte[SIZE];
    private byte[] parsed = new byte[SIZE];
    private State state = parse(parsed);

    WalIndex(SharedFile file) {
        this.file = file;
    }

    public synchronized State read() throws IOException {
        Arrays.fill(bytes, file.read(0, bytes, 0, SIZE), SIZE, (byte) 0);
        if (!Arrays.equals(bytes, parsed)) {
            parsed = bytes.clone();
            state = parse(parsed);
        }
        return state;
    }

    /** The salts of the log as it is now, even while a writer is busy with the rest of the header. */
    public long salts() throws IOException {
        byte[] salts = new byte[Long.BYTES];
        file.read(SALTS, salts, 0, salts.length);
        return Bytes.i64(salts, 0);
    }

    private static State parse(byte[] bytes) {
        ByteBuffer words = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
        Long[] marks = new Long[READ_LOCKS];
        Arrays.setAll(marks, lock -> Integer.toUnsignedLong(words.getInt(READ_MARKS + Integer.BYTES * lock)));
        return new State(
                header(bytes, words), words.getInt(BACKFILLED), words.getInt(BACKFILL_ATTEMPTED), List.of(marks));
    }

    private static @Nullable Header header(byte[] bytes, ByteBuffer words) {
        long checksum = WalFile.checksum(0, bytes, 0, CHECKSUM, ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN);
        if (!Arrays.equals(bytes, 0, COPY_BYTES, bytes, COPY_BYTES, 2 * COPY_BYTES)
                || bytes[INITIALIZED] == 0
                || checksum != pair(words, CHECKSUM)
                || words.getInt(LAST_FRAME) < 0) {
            return null;
        }
        Header header = new Header(
                words.getInt(CHANGE),
                new WalPosition(Bytes.i64(bytes, SALTS), words.getInt(LAST_FRAME), pair(words, FRAME_CHECKSUM)),
                bytes[BIG_ENDIAN_CHECKSUMS] != 0,
                DatabaseHeader.decodePageSize(Short.toUnsignedInt(words.getShort(PAGE_SIZE))),
                words.getInt(PAGE_COUNT));
        return header.frames() == 0 || DatabaseHeader.isPageSize(header.pageSize()) ? header : null;
    }

    private static long pair(ByteBuffer words, int offset) {
        return (long) words.getInt(offset) << 32 | Integer.toUnsignedLong(words.getInt(offset + Integer.BYTES));
    }
}
