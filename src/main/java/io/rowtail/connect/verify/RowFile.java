package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.Bytes;
import io.rowtail.format.Value;
import java.io.IOException;
import java.io.RandomAccessFile;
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

    interface RowCells {
        /** Is asked for each cell in turn. */
        void write(int index, CellBytes out);
    }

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
    private final CellBytes block = new CellBytes();
    private final int keyCells;
    private final int cells;
    private @Nullable RandomAccessFile file;
    private long rows;
    private long sum;

    /** Of each row's cells, the key's come first. */
    RowFile(SpillSpace space, int keyCells, int cells) {
        this.keyCells = keyCells;
        this.cells = cells;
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

    /** @param stored the key's values in SQLite */
    void add(RowCells row, long number, boolean isPresent, Value... stored) {
        int start = block.extend(2 * Integer.BYTES);
        int keyStart = block.size;
        int keyEnd = keyStart;
        // The whole row lies in the block for as long as it takes to hash it.
        for (int i = 0; i < cells; i++) {
            block.isKey = i < keyCells;
            row.write(i, block);
            keyEnd = i < keyCells ? block.size : keyEnd;
        }
        long hash =
                isPresent ? CellBytes.HASHER.hashBytesToLong(block.bytes, keyStart, block.size - keyStart) | 1 : ABSENT;
        block.size = keyEnd;
        block.isKey = true;
        block.extend(2 * Long.BYTES);
        Bytes.put64(block.bytes, keyEnd, number);
        Bytes.put64(block.bytes, keyEnd + Long.BYTES, hash);
        for (Value value : stored) {
            block.add(value);
        }
        Bytes.put32(block.bytes, start, block.size - start);
        Bytes.put32(block.bytes, start + Integer.BYTES, keyEnd - keyStart);
        if (number <= SNAPSHOT) {
            rows++;
            sum += hash;
        }
        if (block.size >= BLOCK_BYTES) {
            spill();
        }
    }

    private void spill() {
        try {
            space.checkRoom(block.size);
            file = file == null ? space.create() : file;
            file.write(block.bytes, 0, block.size);
        } catch (IOException e) {
            throw failure(e);
        }
        blockSizes.add(block.size);
        block.size = 0;
    }

    /** An entry holds only until the next. */
    void forEach(Consumer<Entry> entries) {
        if (file != null) {
            byte[] read = new byte[block.bytes.length];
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
        split(block.bytes, block.size, entries);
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
