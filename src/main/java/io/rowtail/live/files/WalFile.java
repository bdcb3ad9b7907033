package io.rowtail.live.files;

import io.rowtail.format.Bytes;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.WalPosition;
import io.rowtail.support.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The {@code -wal} file (file format, section 4.1). A 32-byte header: magic, version, page size, sequence, salts,
 * checksum. Then frames, each a page after 24 bytes: page number, database size if it commits, salts, and a checksum
 * that runs on from the header.
 *
 * <p>A valid frame is not yet a committed one: only the {@link WalIndex} knows that. Nor does every committed frame
 * have a checksum. When SQLite 3.40, for one, rolls back to a savepoint after spilling its cache, it can commit frames
 * whose salts and checksum are zero, and start the next frame's checksum from a value that is stored nowhere. Its
 * readers go by the wal-index, and so does this class: a position's checksum is 0 after such a frame. The checksum
 * VFS of that time changes a page's last 8 bytes after the frame's checksum is made, and then those bytes prove the page.
 */
public final class WalFile implements Closeable {
    public static final int BUFFER_BYTES = 256 << 10;
    public static final WalIndex.Header EMPTY = new WalIndex.Header(0, new WalPosition(0, 0, 0), false, 0, 0);

    private static final int HEADER_BYTES = 32;
    private static final int MAGIC = 0x377f0682;
    private static final int PAGE_SIZE = 8;
    private static final int RESETS = 12;
    private static final int HEADER_SALTS = 16;
    private static final int HEADER_CHECKSUM = 24;
    private static final int FRAME_HEADER_BYTES = 24;
    private static final int PAGES_AFTER_COMMIT = 4;
    private static final int FRAME_SALTS = 8;
    private static final int FRAME_CHECKSUM = 16;
    private static final VarHandle LITTLE_LONG =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    public interface Frames {
        /** Takes one frame. {@code pagesAfterCommit} is 0 unless it ends a transaction. */
        void accept(int page, byte[] buffer, int offset, int pagesAfterCommit, WalPosition position) throws IOException;
    }

    /** The valid frames between two positions, for as long as nothing else is read into their buffer. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record FrameBatch(WalPosition from, WalPosition to, byte[] buffer, int frameBytes) {
        /** Whether the very next frame is not valid. */
        public boolean isEmpty() {
            return to.frame() == from.frame();
        }

        public void forEach(Frames frames) throws IOException {
            for (int frame = from.frame() + 1, at = 0; frame <= to.frame(); frame++, at += frameBytes) {
                frames.accept(
                        Bytes.i32(buffer, at),
                        buffer,
                        at + FRAME_HEADER_BYTES,
                        Bytes.i32(buffer, at + PAGES_AFTER_COMMIT),
                        new WalPosition(to.salts(), frame, Bytes.i64(buffer, at + FRAME_CHECKSUM)));
            }
        }
    }

    private final SharedFile file;

    public WalFile(SharedFile file) {
        this.file = file;
    }

    public static long checksum(long seed, byte[] bytes, int offset, int length, boolean bigEndian) {
        int s0 = (int) (seed >> 32);
        int s1 = (int) seed;
        for (int at = offset; at < offset + length; at += 8) {
            long words = (long) LITTLE_LONG.get(bytes, at);
            if (bigEndian) {
                words = Long.rotateLeft(Long.reverseBytes(words), Integer.SIZE);
            }
            s0 = s0 + (int) words + s1;
            s1 = s1 + (int) (words >> Integer.SIZE) + s0;
        }
        return (long) s0 << 32 | Integer.toUnsignedLong(s1);
    }

    public static long bytes(WalIndex.Header log) {
        return log.frames() == 0 ? 0 : offset(log.frames() + 1L, log.pageSize());
    }

    public static int frameBytes(WalIndex.Header log) {
        return FRAME_HEADER_BYTES + log.pageSize();
    }

    private static long offset(long frame, int pageSize) {
        return HEADER_BYTES + (frame - 1) * (FRAME_HEADER_BYTES + pageSize);
    }

    /** The position after a frame of this log, or null if the file holds another log there. */
    @Nullable
    public WalPosition positionAt(WalIndex.Header log, int frame) throws IOException {
        if (frame == 0) {
            return new WalPosition(log.salts(), 0, 0);
        }
        byte[] header = new byte[FRAME_HEADER_BYTES];
        boolean found = file.read(offset(frame, log.pageSize()), header, 0, header.length) == header.length
                && (Bytes.i64(header, FRAME_SALTS) == log.salts() || isUnsummed(header, 0));
        return found ? new WalPosition(log.salts(), frame, Bytes.i64(header, FRAME_CHECKSUM)) : null;
    }

    /** Whether a transaction has written frames past the log's end, which it may yet commit. */
    public boolean isWrittenPast(WalIndex.Header log) throws IOException {
        // The writer of a log's first frame may choose new salts, which the wal-index has only from its commit on.
        return (log.frames() == 0 && start().salts() != log.salts())
                ? !isEmpty()
                : positionAt(log, log.frames() + 1) != null;
    }

    private static boolean isUnsummed(byte[] buffer, int frame) {
        return Bytes.i64(buffer, frame + FRAME_SALTS) == 0 && Bytes.i64(buffer, frame + FRAME_CHECKSUM) == 0;
    }

    /**
     * Reads and checks the frames after a position, up to the log's end or one buffer's worth.
     *
     * @param index where {@code log} came from, if from a wal-index
     */
    public FrameBatch read(WalIndex.Header log, @Nullable WalIndex index, WalPosition from, byte[] buffer)
            throws IOException {
        long sum = from.checksum();
        if (from.frame() == 0) {
            WalIndex.Header start = start();
            if (start.salts() != log.salts() || start.pageSize() != log.pageSize()) {
                return new FrameBatch(from, from, buffer, frameBytes(log));
            }
            sum = start.end().checksum();
        }
        int frameBytes = frameBytes(log);
        int wanted = Math.min(log.frames() - from.frame(), buffer.length / frameBytes) * frameBytes;
        int filled = file.read(offset(from.frame() + 1L, log.pageSize()), buffer, 0, wanted);
        int frame = from.frame();
        for (int at = 0; at + frameBytes <= filled; at += frameBytes) {
            long expected = checksum(sum, buffer, at, FRAME_SALTS, log.bigEndianChecksums());
            expected = checksum(expected, buffer, at + FRAME_HEADER_BYTES, log.pageSize(), log.bigEndianChecksums());
            long stored = Bytes.i64(buffer, at + FRAME_CHECKSUM);
            boolean valid = Bytes.i64(buffer, at + FRAME_SALTS) == log.salts()
                    ? stored == expected
                            || ((sum == 0 || hasOwnChecksum(buffer, at + FRAME_HEADER_BYTES, log.pageSize()))
                                    && isVouchedFor(log, index))
                    : isUnsummed(buffer, at) && isVouchedFor(log, index);
            if (!valid || Bytes.i32(buffer, at) <= 0 || Bytes.i32(buffer, at + PAGES_AFTER_COMMIT) < 0) {
                break;
            }
            sum = stored;
            frame++;
        }
        WalPosition reached = frame == from.frame() ? from : new WalPosition(log.salts(), frame, sum);
        return new FrameBatch(from, reached, buffer, frameBytes);
    }

    private static boolean hasOwnChecksum(byte[] buffer, int page, int pageSize) {
        int end = page + pageSize - Long.BYTES;
        return checksum(0, buffer, page, end - page, false)
                == Long.rotateLeft((long) LITTLE_LONG.get(buffer, end), Integer.SIZE);
    }

    /** Call it after reading the frame: a reset shows in the wal-index before any frame is overwritten. */
    private static boolean isVouchedFor(WalIndex.Header log, @Nullable WalIndex index) throws IOException {
        return index != null && index.salts() == log.salts();
    }

    /** Those of the log that the file holds; 0 if there is none. */
    public long salts() throws IOException {
        return start().salts();
    }

    public boolean isEmpty() throws IOException {
        return file.size() == 0;
    }

    /** Whether the connection that began this log had reset an earlier one in the same file. */
    public boolean wasReset() throws IOException {
        byte[] count = new byte[Integer.BYTES];
        file.read(RESETS, count, 0, count.length);
        return Bytes.i32(count, 0) != 0;
    }

    /**
     * Whether the log holds this many transactions. To fill a sector, SQLite may repeat a commit frame, which looks
     * like one more transaction that wrote the same page.
     */
    public boolean hasTransactions(WalIndex.Header log, int count) throws IOException {
        int commits = 0;
        int repeats = 0;
        long previous = 0;
        byte[] header = new byte[Long.BYTES];
        for (int frame = 1; frame <= log.frames(); frame++) {
            if (file.read(offset(frame, log.pageSize()), header, 0, header.length) < header.length) {
                return false;
            }
            if (Bytes.i32(header, PAGES_AFTER_COMMIT) != 0) {
                commits++;
                repeats += Bytes.i64(header, 0) == previous && isRepeat(log, frame) ? 1 : 0;
            }
            previous = Bytes.i64(header, 0);
        }
        return count <= commits && count >= commits - repeats;
    }

    /**
     * Whether a wal-index header can be current, given what {@link #recover} found just before. A writer that is at work
     * or was killed leaves one transaction beyond it at most; more means that it is older than a power cut.
     */
    public boolean fits(WalIndex.Header stated, WalIndex.Header recovered) throws IOException {
        if (!stated.endsAt(positionAt(stated, stated.frames()))) {
            return false;
        }
        if (stated.salts() != recovered.salts()) {
            boolean justReset = (int) (stated.end().salt1() - recovered.end().salt1()) == 1;
            return justReset || recovered.change() <= 1;
        }
        return stated.frames() >= recovered.frames() || hasTransactions(stated, recovered.change() - 1);
    }

    /** The pages of the frames after {@code first}, up to {@code last}. */
    public BitSet pagesBetween(WalIndex.Header log, int first, int last) throws IOException {
        BitSet pages = new BitSet();
        for (int frame = first + 1; frame <= last; frame++) {
            pages.set(pageNumber(log, frame));
        }
        return pages;
    }

    /** The smallest size that a commit after frame {@code first}, up to {@code last}, leaves the database with. */
    public int fewestPages(WalIndex.Header log, int first, int last) throws IOException {
        int fewest = Integer.MAX_VALUE;
        for (int frame = first + 1; frame <= last; frame++) {
            int pages = word(log, frame, PAGES_AFTER_COMMIT);
            fewest = pages > 0 ? Math.min(fewest, pages) : fewest;
        }
        return fewest;
    }

    /** Which page a frame holds; 0 if it is missing. */
    public int pageNumber(WalIndex.Header log, int frame) throws IOException {
        return Math.max(0, word(log, frame, 0));
    }

    private int word(WalIndex.Header log, int frame, int field) throws IOException {
        byte[] word = new byte[Integer.BYTES];
        file.read(offset(frame, log.pageSize()) + field, word, 0, word.length);
        return Bytes.i32(word, 0);
    }

    private boolean isRepeat(WalIndex.Header log, int frame) throws IOException {
        return Arrays.equals(page(frame - 1, log.pageSize()), page(frame, log.pageSize()));
    }

    public byte[] page(int frame, int pageSize) throws IOException {
        byte[] page = new byte[pageSize];
        file.read(offset(frame, pageSize) + FRAME_HEADER_BYTES, page, 0, pageSize);
        return page;
    }

    /** The header that SQLite's recovery would arrive at, with the number of transactions as its change counter. */
    public WalIndex.Header recover() throws IOException {
        WalIndex.Header start = isEmpty() ? EMPTY : start();
        WalIndex.Header[] last = {start};
        WalIndex.Header endless = at(start, 0, new WalPosition(start.salts(), Integer.MAX_VALUE, 0), 0);
        byte[] buffer = new byte[(int) Math.min(BUFFER_BYTES, file.size())];
        WalPosition from = null;
        for (WalPosition reached = start.end(); start.pageSize() != 0 && !reached.equals(from); ) {
            from = reached;
            FrameBatch batch = read(endless, null, from, buffer);
            reached = batch.to();
            batch.forEach((page, bytes, offset, pagesAfterCommit, position) -> {
                if (pagesAfterCommit != 0) {
                    last[0] = at(start, last[0].change() + 1, position, pagesAfterCommit);
                }
            });
        }
        return last[0];
    }

    private static WalIndex.Header at(WalIndex.Header log, int change, WalPosition end, int pageCount) {
        return new WalIndex.Header(change, end, log.bigEndianChecksums(), log.pageSize(), pageCount);
    }

    /** The file's own header, as a log without frames; {@link #EMPTY} if it is not valid. */
    private WalIndex.Header start() throws IOException {
        byte[] header = new byte[HEADER_BYTES];
        file.read(0, header, 0, HEADER_BYTES);
        boolean bigEndian = (Bytes.i32(header, 0) & 1) != 0;
        long sum = checksum(0, header, 0, HEADER_CHECKSUM, bigEndian);
        int pageSize = Bytes.i32(header, PAGE_SIZE);
        if ((Bytes.i32(header, 0) & ~1) != MAGIC
                || !DatabaseHeader.isPageSize(pageSize)
                || sum != Bytes.i64(header, HEADER_CHECKSUM)) {
            return EMPTY;
        }
        return new WalIndex.Header(0, new WalPosition(Bytes.i64(header, HEADER_SALTS), 0, sum), bigEndian, pageSize, 0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
