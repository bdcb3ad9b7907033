package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.Value;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Rows in the order of their adding, each as its key and a hash. Those that outgrow a small buffer go to a temporary file,
 * in blocks. An entry is the key's length and {@link CellBytes}, the version's number, its hash, and then the key as SQLite
 * stores it, if any. Sorted as bytes, a key's versions come in order and the sink's rows after them.
 */
final class RowFile implements AutoCloseable {
    /** The hash of a row that is not there. */
    static final long ABSENT = 0;

    // Numbers of versions. The source's changes count from 1.
    static final long SNAPSHOT = 0;
    static final long SINK = -1;

    private static final int BLOCK_BYTES = 32 << 10;

    /** One entry, between the buffer's position and its limit. */
    @SuppressWarnings("ByteBufferBackingArray") // It wraps a whole array.
    record Entry(ByteBuffer bytes) {
        byte[] key() {
            return Arrays.copyOfRange(bytes.array(), bytes.position() + Integer.BYTES, keyEnd());
        }

        int keyHash() {
            return (int) CellBytes.HASHER.hashBytesToLong(bytes.array(), bytes.position(), keyEnd() - bytes.position());
        }

        long number() {
            return bytes.getLong(keyEnd());
        }

        long hash() {
            return bytes.getLong(keyEnd() + Long.BYTES);
        }

        byte[] storedKey() {
            return Arrays.copyOfRange(bytes.array(), keyEnd() + 2 * Long.BYTES, bytes.limit());
        }

        byte[] copy() {
            return Arrays.copyOfRange(bytes.array(), bytes.position(), bytes.limit());
        }

        private int keyEnd() {
            return bytes.position() + Integer.BYTES + bytes.getInt(bytes.position());
        }
    }

    final SpillSpace space;
    private final List<Integer> blockSizes = new ArrayList<>();
    private ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES / 64);
    private @Nullable RandomAccessFile file;
    private long rows;
    private long sum;

    RowFile(SpillSpace space) {
        this.space = space;
    }

    /** Without the source's changes. */
    long rows() {
        return rows;
    }

    /** Of those rows' hashes. */
    long sum() {
        return sum;
    }

    /**
     * @param cells the key's come first. With {@code isPresent} false, no others count
     * @param stored the key's values in SQLite
     */
    void add(@Nullable Object[] cells, int keyCells, long number, boolean isPresent, Value... stored) {
        if (block.remaining() < block.capacity() / 8) {
            makeRoom();
        }
        while (true) {
            int start = block.position();
            try {
                write(cells, keyCells, number, isPresent, stored);
                return;
            } catch (BufferOverflowException full) {
                block.position(start);
                makeRoom();
            }
        }
    }

    /** The whole row lies in the block for as long as it takes to hash it. */
    private void write(@Nullable Object[] cells, int keyCells, long number, boolean isPresent, Value[] stored) {
        int start = block.position();
        int keyStart = block.putLong(0).position();
        int keyEnd = keyStart;
        for (int i = 0; i < cells.length; i++) {
            CellBytes.write(cells[i], i < keyCells, block);
            keyEnd = i < keyCells ? block.position() : keyEnd;
        }
        long hash = isPresent
                ? CellBytes.HASHER.hashBytesToLong(block.array(), keyStart, block.position() - keyStart) | 1
                : ABSENT;
        block.position(keyEnd).putLong(number).putLong(hash);
        for (Value value : stored) {
            CellBytes.write(value, true, block);
        }
        block.putInt(start, block.position() - start).putInt(start + Integer.BYTES, keyEnd - keyStart);
        if (number <= SNAPSHOT) {
            rows++;
            sum += hash;
        }
    }

    private void makeRoom() {
        if (block.capacity() < BLOCK_BYTES || block.position() == 0) {
            block = ByteBuffer.allocate(2 * block.capacity()).put(block.flip());
            return;
        }
        try {
            space.checkRoom(block.position());
            file = file == null ? space.create() : file;
            file.write(block.array(), 0, block.position());
        } catch (IOException e) {
            throw failure(e);
        }
        blockSizes.add(block.position());
        block.clear();
    }

    /** An entry holds only until the next. */
    void forEach(Consumer<Entry> entries) {
        if (file != null) {
            byte[] read = new byte[block.capacity()];
            try {
                file.seek(0);
                for (int size : blockSizes) {
                    file.readFully(read, 0, size);
                    split(read, size, entries);
                }
            } catch (IOException e) {
                throw failure(e);
            }
        }
        split(block.array(), block.position(), entries);
    }

    private static void split(byte[] block, int size, Consumer<Entry> entries) {
        Entry entry = new Entry(ByteBuffer.wrap(block));
        for (int start = 0; start < size; start = entry.bytes.limit()) {
            entry.bytes.limit(start + entry.bytes.limit(size).getInt(start)).position(start + Integer.BYTES);
            entries.accept(entry);
        }
    }

    private RowtailException failure(IOException cause) {
        return new RowtailException(
                "Cannot keep the rows' keys in %s: %s. Free some space there, or set JAVA_OPTS=-Djava.io.tmpdir=DIR."
                        .formatted(space.directory(), cause.getMessage()),
                cause);
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
