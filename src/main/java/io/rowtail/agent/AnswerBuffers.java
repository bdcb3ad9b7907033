package io.rowtail.agent;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rowtail.agent.protocol.ApiError;
import io.rowtail.support.Threads;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.eclipse.jetty.util.IO;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the heap and the threads that answers take independent of how many consumers there are, and of how slowly they read. Only a few
 * answers are made at a time, which never waits for the network. Until they are sent, they share a sixteenth of the
 * heap, and the rest of them lies in files without a name. Thread-safe.
 */
final class AnswerBuffers {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final long HEAP_BYTES_PER_THREAD = 64 << 20;
    private static final int CHUNK_BYTES = 32 << 10;

    interface Maker {
        /** Returns false if there is nothing to answer yet. */
        boolean write(OutputStream out) throws IOException;
    }

    private final Executor threads = Threads.pool("rowtail-answer", (int)
            Math.max(1, Math.min(2L * Runtime.getRuntime().availableProcessors(), HEAP_BYTES / HEAP_BYTES_PER_THREAD)));
    private final Semaphore freeChunks = new Semaphore((int) (HEAP_BYTES / 16 / CHUNK_BYTES));
    private final Path directory;
    private final long reserveBytes;

    /** @param reserveBytes the free space to leave in the directory */
    AnswerBuffers(Path directory, long reserveBytes) {
        this.directory = directory;
        this.reserveBytes = reserveBytes;
    }

    /** Returns at once. The call is answered with what the maker writes or throws, unless that has nothing yet. */
    void answer(ApiCall call, String contentType, Maker maker) {
        threads.execute(() -> call.attempt(() -> {
            Buffer buffer = new Buffer();
            InputStream content = null;
            try {
                content = maker.write(buffer) ? buffer.content() : null;
            } catch (IOException e) {
                throw ApiError.RETRY.because("The agent cannot keep a large answer in %s: %s. Free some space there."
                        .formatted(directory, e.getMessage()));
            } finally {
                if (content == null) {
                    buffer.discard();
                }
            }
            if (content != null) {
                call.send(contentType, content, buffer.length, buffer::discard);
            }
        }));
    }

    /** An answer is its chunks, then its file, then its tail. */
    private final class Buffer extends OutputStream {
        private final List<byte[]> chunks = new ArrayList<>();
        private final ByteArrayOutputStream tail = new ByteArrayOutputStream();
        private @Nullable SeekableByteChannel file;
        private long length;

        @Override
        public void write(int value) {
            tail.write(value);
            length++;
        }

        @Override
        public void write(byte[] bytes, int offset, int count) throws IOException {
            tail.write(bytes, offset, count);
            length += count;
            if (tail.size() >= CHUNK_BYTES) {
                if (file == null && freeChunks.tryAcquire()) {
                    chunks.add(tail.toByteArray());
                } else {
                    spillTail();
                }
                tail.reset();
            }
        }

        private void spillTail() throws IOException {
            if (directory.toFile().getUsableSpace() < reserveBytes) {
                throw new IOException("only the reserve of %d MiB is left".formatted(reserveBytes >> 20));
            }
            if (file == null) {
                file = Files.newByteChannel(
                        Files.createTempFile(directory, ".answer", null), READ, WRITE, DELETE_ON_CLOSE);
            }
            tail.writeTo(Channels.newOutputStream(file));
        }

        InputStream content() throws IOException {
            List<InputStream> parts = new ArrayList<>();
            chunks.forEach(chunk -> parts.add(new ByteArrayInputStream(chunk)));
            if (file != null) {
                parts.add(Channels.newInputStream(file.position(0)));
            }
            parts.add(new ByteArrayInputStream(tail.toByteArray()));
            return new SequenceInputStream(Collections.enumeration(parts));
        }

        void discard() {
            freeChunks.release(chunks.size());
            IO.close(file);
        }
    }
}
