package io.rowtail.diff;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Sorts byte strings: in memory while they are few, and otherwise as sorted runs in one temporary file, merged as they
 * are read.
 */
public final class Sorter implements AutoCloseable {
    private static final Comparator<byte[]> ORDER = Arrays::compareUnsigned;
    private static final int ENTRY_OVERHEAD_BYTES = 28;
    private static final int QUANTUM_BYTES = 128 << 10;
    private static final long MAX_RUN_BYTES = 12 << 20;
    private static final int MERGE_BUFFERS_BYTES = 2 << 20;
    private static final int MIN_BUFFER_BYTES = 1 << 10;

    private final SpillSpace space;
    private List<byte[]> entries = new ArrayList<>();
    private long bytesInMemory;
    private long claimedBytes;
    private @Nullable Spill spill;
    private @Nullable Iterator<byte[]> sorted;

    public Sorter(SpillSpace space) {
        this.space = space;
    }

    public void add(byte[] entry) {
        entries.add(entry);
        bytesInMemory += entry.length + ENTRY_OVERHEAD_BYTES;
        if (bytesInMemory > claimedBytes + QUANTUM_BYTES) {
            claimedBytes += QUANTUM_BYTES;
            if (!space.budget().claim(QUANTUM_BYTES) || bytesInMemory > MAX_RUN_BYTES) {
                writeRun();
            }
        }
    }

    /** The next entry, or null at the end. Nothing can be added afterwards. */
    public byte @Nullable [] next() {
        if (spill == null) {
            if (sorted == null) {
                entries.sort(ORDER);
                sorted = entries.iterator();
            }
            return sorted.hasNext() ? sorted.next() : null;
        }
        if (!entries.isEmpty()) {
            writeRun();
        }
        try {
            return spill.next();
        } catch (IOException e) {
            throw space.failure(e);
        }
    }

    private void writeRun() {
        entries.sort(ORDER);
        try {
            space.checkRoom(bytesInMemory);
            if (spill == null) {
                spill = new Spill(space.create());
            }
            spill.write(entries);
        } catch (IOException e) {
            throw space.failure(e);
        }
        release();
    }

    private void release() {
        if (claimedBytes > 0) {
            space.budget().release(claimedBytes);
        }
        entries = new ArrayList<>();
        bytesInMemory = 0;
        claimedBytes = 0;
    }

    @Override
    public void close() {
        release();
        try {
            if (spill != null) {
                spill.file.close();
            }
        } catch (IOException e) {
            throw space.failure(e);
        }
    }

    /** The runs, one after another. Each entry is its length and its bytes. */
    private static final class Spill {
        private final RandomAccessFile file;
        private final List<Run> unread = new ArrayList<>();
        private final PriorityQueue<Run> merge = new PriorityQueue<>(Comparator.comparing(run -> run.head, ORDER));

        Spill(RandomAccessFile file) {
            this.file = file;
        }

        void write(List<byte[]> entries) throws IOException {
            long start = file.getFilePointer();
            ByteBuffer buffer = ByteBuffer.allocate(QUANTUM_BYTES);
            for (byte[] entry : entries) {
                if (buffer.remaining() < Integer.BYTES + entry.length) {
                    file.write(buffer.array(), 0, buffer.position());
                    buffer.clear();
                }
                buffer.putInt(entry.length).put(entry);
            }
            file.write(buffer.array(), 0, buffer.position());
            unread.add(new Run(start, file.getFilePointer()));
        }

        byte @Nullable [] next() throws IOException {
            for (Run run : unread) {
                run.buffer = ByteBuffer.allocate(Math.max(MIN_BUFFER_BYTES, MERGE_BUFFERS_BYTES / unread.size()))
                        .flip();
                requeue(run);
            }
            unread.clear();
            Run run = merge.poll();
            if (run == null) {
                return null;
            }
            byte[] entry = run.head;
            requeue(run);
            return entry;
        }

        private void requeue(Run run) throws IOException {
            if (run.buffer.hasRemaining() || run.position < run.end) {
                run.head = new byte[fill(run, Integer.BYTES).getInt()];
                fill(run, run.head.length).get(run.head);
                merge.add(run);
            }
        }

        private ByteBuffer fill(Run run, int needed) throws IOException {
            if (run.buffer.remaining() < needed) {
                ByteBuffer buffer = needed > run.buffer.capacity()
                        ? ByteBuffer.allocate(needed).put(run.buffer)
                        : run.buffer.compact();
                int length = (int) Math.min(buffer.remaining(), run.end - run.position);
                file.seek(run.position);
                file.readFully(buffer.array(), buffer.position(), length);
                run.position += length;
                run.buffer = buffer.position(buffer.position() + length).flip();
            }
            return run.buffer;
        }
    }

    private static final class Run {
        private final long end;
        private long position;
        private ByteBuffer buffer = ByteBuffer.allocate(0);
        private byte[] head = {};

        Run(long start, long end) {
            position = start;
            this.end = end;
        }
    }
}
