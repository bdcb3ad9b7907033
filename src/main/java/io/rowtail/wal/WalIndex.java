package io.rowtail.wal;

import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.WalPosition;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The header of the {@code -shm} file (WAL-mode file format, section 2.1), mapped read-only. Fields are in the host's
 * byte order, but for the salts.
 *
 * <pre>
 *   0  48 bytes, twice: version, -, iChange, isInit, checksum order, page size, mxFrame, nPage, checksum of frame
 *      mxFrame, salts, checksum of the 40 bytes before
 *  96  nBackfill, five read marks, eight lock bytes, nBackfillAttempted
 * </pre>
 */
final class WalIndex {
    static final int SIZE = 136;
    static final int READ_LOCK_0 = 123;
    static final int READ_LOCKS = 5;
    static final int DEAD_MAN_LOCK = 128;

    private static final int SETTLING_MILLIS = 200;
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
    record Header(int change, WalPosition end, boolean bigEndianChecksums, int pageSize, int pageCount) {
        int frames() {
            return end.frame();
        }

        long salts() {
            return end.salts();
        }

        /** Whether the log ends there, as far as the position has a checksum to tell by. */
        boolean endsAt(@Nullable WalPosition position) {
            return position != null
                    && position.frame() == frames()
                    && (position.checksum() == 0 || position.checksum() == end.checksum());
        }
    }

    private final ByteBuffer memory;

    WalIndex(ByteBuffer mapped) {
        memory = mapped.order(ByteOrder.nativeOrder());
    }

    /** The header, or null while it is being written or needs recovery. */
    @Nullable
    Header header() {
        // A writer fills in the second copy and then the first, so they are read the other way round.
        byte[] first = new byte[COPY_BYTES];
        VarHandle.acquireFence();
        memory.get(0, first);
        VarHandle.acquireFence();
        ByteBuffer copy = ByteBuffer.wrap(first).order(ByteOrder.nativeOrder());
        for (int at = 0; at < COPY_BYTES; at += Long.BYTES) {
            if (copy.getLong(at) != memory.getLong(COPY_BYTES + at)) {
                return null;
            }
        }
        VarHandle.acquireFence();
        long checksum = WalFile.checksum(0, first, 0, CHECKSUM, ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN);
        if (first[INITIALIZED] == 0 || checksum != pair(copy, CHECKSUM) || copy.getInt(LAST_FRAME) < 0) {
            return null;
        }
        long salts = ByteBuffer.wrap(first).getLong(SALTS);
        Header header = new Header(
                copy.getInt(CHANGE),
                new WalPosition(salts, copy.getInt(LAST_FRAME), pair(copy, FRAME_CHECKSUM)),
                first[BIG_ENDIAN_CHECKSUMS] != 0,
                DatabaseHeader.decodePageSize(Short.toUnsignedInt(copy.getShort(PAGE_SIZE))),
                copy.getInt(PAGE_COUNT));
        return header.frames() == 0 || DatabaseHeader.isPageSize(header.pageSize()) ? header : null;
    }

    /** The header, after waiting for a write to it to finish; null if it needs recovery. */
    @Nullable
    Header settledHeader() {
        Header header = header();
        for (int naps = 0; header == null && naps < SETTLING_MILLIS; naps++) {
            LockSupport.parkNanos(1_000_000);
            header = header();
        }
        return header;
    }

    private static long pair(ByteBuffer words, int offset) {
        return (long) words.getInt(offset) << 32 | Integer.toUnsignedLong(words.getInt(offset + Integer.BYTES));
    }

    /** The salts of the log as it is now. */
    long salts() {
        VarHandle.acquireFence();
        long salts = memory.getLong(SALTS);
        return ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? salts : Long.reverseBytes(salts);
    }

    /** A number that changes whenever the header or a checkpoint's progress does. Much cheaper than reading them. */
    long fingerprint() {
        return mix(CHECKSUM);
    }

    /** A number that changes whenever a checkpoint makes progress or the log resets. */
    long checkpointFingerprint() {
        return mix(SALTS);
    }

    private long mix(int field) {
        long progress = (long) backfilled() << 32 | backfillAttempted();
        return memory.getLong(field) + progress * 0x9E37_79B9_7F4A_7C15L;
    }

    /** How many frames a checkpoint has copied into the database. */
    int backfilled() {
        return word(BACKFILLED);
    }

    /** Whether the log still ends as it did, and the database has all of it. Far quicker than reading the header. */
    boolean isBackfilled(Header log) {
        return backfilled() == log.frames() && word(LAST_FRAME) == log.frames() && salts() == log.salts();
    }

    /** How many frames the latest checkpoint set out to copy. */
    int backfillAttempted() {
        return word(BACKFILL_ATTEMPTED);
    }

    /** The frame past which no checkpoint goes while this read lock is held. All ones if the mark is unused. */
    long readMark(int lock) {
        return Integer.toUnsignedLong(word(READ_MARKS + Integer.BYTES * lock));
    }

    private int word(int offset) {
        VarHandle.acquireFence();
        int value = memory.getInt(offset);
        VarHandle.acquireFence();
        return value;
    }
}
