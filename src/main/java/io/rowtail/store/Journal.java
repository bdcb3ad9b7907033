package io.rowtail.store;

import io.rowtail.RowtailException;
import io.rowtail.format.Bytes;
import io.rowtail.support.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An ever-growing sequence of {@link JournalRecord}s, kept in files named {@code journal-<first address>}. No record
 * spans two files. The file {@code synced} trails the durable end, and so tells a torn tail from damage.
 *
 * <p>Thread-safe. Appending does not wait for a sync.
 */
final class Journal implements Closeable {
    /** Address 0 is kept for "no record". */
    static final long START = 1;

    static final String SYNCED = "synced";

    private static final String SEGMENT = "journal-";
    private static final Pattern SEGMENT_NAME = Pattern.compile(SEGMENT + "[0-9a-f]{16}");

    private final Disk disk;
    private final long segmentBytes;
    private final SharedFile syncedMark;
    private final NavigableMap<Long, SharedFile> segments = new TreeMap<>();
    /** Taken before {@code this}. Keeps files open while they are being synced. */
    private final Object syncLock = new Object();

    /** The number of a commit after which there are only markers. */
    volatile long lastChange = -1;

    private volatile long end = START;
    private volatile long durableEnd = START;
    private volatile @Nullable Commit head;
    private boolean directoryIsSynced;
    private boolean syncFailed;

    Journal(Disk disk, long segmentBytes) throws IOException {
        this.disk = disk;
        this.segmentBytes = segmentBytes;
        syncedMark = disk.open(SYNCED);
    }

    static boolean owns(String name) {
        return startOf(name) >= 0 || name.equals(SYNCED);
    }

    /** The first address in the file of this name, or -1 if that is no part of a journal. */
    static long startOf(String name) {
        return SEGMENT_NAME.matcher(name).matches()
                ? HexFormat.fromHexDigitsToLong(name.substring(SEGMENT.length()))
                : -1;
    }

    /** Opens the files and cuts off whatever follows the last whole commit, which is {@code base} or later. */
    void recover(Commit base) throws IOException {
        for (String name : disk.list()) {
            if (startOf(name) >= 0) {
                segments.put(startOf(name), disk.open(name));
            }
        }
        byte[] mark = new byte[2 * Long.BYTES];
        syncedMark.read(0, mark, 0, mark.length);
        long synced = Bytes.i64(mark, 0) == ~Bytes.i64(mark, Long.BYTES) ? Bytes.i64(mark, 0) : 0;
        Commit last = base;
        JournalReader cursor =
                new JournalReader(this, synced > base.end() ? synced - JournalRecord.COMMIT_BYTES : base.end());
        for (JournalRecord record; (record = cursor.next(Long.MAX_VALUE)) != null; ) {
            last = record.page() == 0 ? record.commit() : last;
        }
        if (last.end() < synced) {
            throw damaged(cursor.address());
        }
        head = last;
        lastChange = last.number();
        durableEnd = Math.max(base.end(), synced);
        dropUncommitted();
        discardBefore(base.end());
        sync();
    }

    StoreLostException damaged(long address) {
        return new StoreLostException(disk.directory().toString(), "is damaged at byte " + address + " of its journal");
    }

    RowtailException failure(IOException cause) {
        return Store.failure(disk.directory(), cause);
    }

    /** The last commit that was appended, durable or not. */
    @Nullable
    Commit head() {
        return head;
    }

    long end() {
        return end;
    }

    /** The end of the last commit that is safe from a power cut. */
    long durableEnd() {
        return durableEnd;
    }

    /** Appends whole records. After a failure, call {@link #dropUncommitted}. */
    synchronized void append(byte[] records, int length, @Nullable Commit lastAmongThem) throws IOException {
        if (segments.isEmpty() || end - segments.lastKey() >= segmentBytes) {
            segments.put(end, disk.open(name(end)));
            directoryIsSynced = false;
        }
        segments.lastEntry().getValue().write(end - segments.lastKey(), records, length);
        end += length;
        if (lastAmongThem != null) {
            head = lastAmongThem;
        }
    }

    /** Reads up to the end of the file that holds the address, and returns how much. */
    int read(long address, byte[] target, int offset, int length) throws IOException {
        Map.Entry<Long, SharedFile> segment;
        synchronized (this) {
            segment = segments.floorEntry(address);
        }
        return segment == null ? 0 : segment.getValue().read(address - segment.getKey(), target, offset, length);
    }

    void sync() throws IOException {
        synchronized (syncLock) {
            long target;
            List<SharedFile> unsynced;
            boolean created;
            synchronized (this) {
                target = committedEnd();
                if (target == durableEnd) {
                    return;
                }
                Long first = segments.floorKey(durableEnd);
                unsynced = new ArrayList<>(
                        segments.tailMap(first == null ? 0 : first).values());
                created = !directoryIsSynced;
                directoryIsSynced = true;
            }
            if (disk.isDurable()) {
                if (syncFailed) {
                    throw new IOException("an earlier sync of the journal failed");
                }
                syncFailed = true; // A second try can report success for data that the first one lost.
                for (SharedFile segment : unsynced) {
                    segment.sync();
                }
                if (created) {
                    disk.syncDirectory();
                }
                syncFailed = false;
                markSynced(syncedMark, target);
            }
            durableEnd = target;
        }
    }

    static void markSynced(SharedFile file, long address) throws IOException {
        byte[] mark = new byte[2 * Long.BYTES];
        Bytes.put64(mark, 0, address);
        Bytes.put64(mark, Long.BYTES, ~address);
        file.write(0, mark, mark.length);
    }

    /** Cuts off the commits after a durable one. */
    void rollBack(Commit last) throws IOException {
        markSynced(syncedMark, last.end());
        syncedMark.sync();
        durableEnd = last.end();
        head = last;
        dropUncommitted();
    }

    /** Durably, because what is written next must not mix with what was there. */
    void dropUncommitted() throws IOException {
        synchronized (syncLock) {
            synchronized (this) {
                end = committedEnd();
                if (!segments.tailMap(end).isEmpty()) {
                    delete(segments.tailMap(end, true));
                    disk.syncDirectory();
                }
                Map.Entry<Long, SharedFile> last = segments.lastEntry();
                if (last != null && last.getValue().size() > end - last.getKey()) {
                    last.getValue().resize(end - last.getKey());
                    last.getValue().sync();
                }
            }
        }
    }

    /** Deletes the files that lie wholly before the address. */
    void discardBefore(long address) throws IOException {
        NavigableMap<Long, SharedFile> spent;
        synchronized (syncLock) {
            synchronized (this) {
                Long holder = segments.floorKey(address);
                Map<Long, SharedFile> old = address == end ? segments : segments.headMap(holder == null ? 0 : holder);
                spent = new TreeMap<>(old);
                old.clear();
            }
        }
        delete(spent); // Freeing a large file takes a while, and appends must not wait for it.
    }

    private void delete(Map<Long, SharedFile> files) throws IOException {
        for (Map.Entry<Long, SharedFile> file : files.entrySet()) {
            file.getValue().close();
            disk.delete(name(file.getKey()));
        }
        files.clear();
    }

    private long committedEnd() {
        Commit last = head;
        return last == null ? START : last.end();
    }

    private static String name(long address) {
        return SEGMENT + HexFormat.of().toHexDigits(address);
    }

    @Override
    public synchronized void close() throws IOException {
        for (SharedFile segment : segments.values()) {
            segment.close();
        }
        syncedMark.close();
    }
}
