package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.diff.SpillSpace;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Byte strings in the order of their adding. Those that outgrow a small buffer go to a temporary file, in blocks. */
final class EntryFile implements AutoCloseable {
    private static final int BLOCK_BYTES = 32 << 10;

    private final SpillSpace space;
    private ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES);
    private @Nullable RandomAccessFile file;
    private final List<Integer> blockSizes = new ArrayList<>();

    EntryFile(SpillSpace space) {
        this.space = space;
    }

    void add(byte[] entry) {
        int bytes = Integer.BYTES + entry.length;
        if (block.remaining() < bytes) {
            try {
                space.checkRoom(block.position());
                file = file == null ? space.create() : file;
                file.write(block.array(), 0, block.position());
            } catch (IOException e) {
                throw failure(e);
            }
            blockSizes.add(block.position());
            block = bytes > block.capacity() ? ByteBuffer.allocate(bytes) : block.clear();
        }
        block.putInt(entry.length).put(entry);
    }

    void forEach(Consumer<byte[]> entries) {
        if (file != null) {
            byte[] read = new byte[block.capacity()];
            try {
                file.seek(0);
                for (int size : blockSizes) {
                    file.readFully(read, 0, size);
                    split(ByteBuffer.wrap(read, 0, size), entries);
                }
            } catch (IOException e) {
                throw failure(e);
            }
        }
        split(block.duplicate().flip(), entries);
    }

    private static void split(ByteBuffer block, Consumer<byte[]> entries) {
        while (block.hasRemaining()) {
            byte[] entry = new byte[block.getInt()];
            block.get(entry);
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
