package io.rowtail.store;

import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/** The cached pages and write buffers of any number of stores, which take no more heap together than one. Thread-safe. */
public final class StoreMemory {
    private static final int BUFFER_BYTES = 256 << 10;

    private final PageCache.Ring ring = new PageCache.Ring();
    private final Queue<byte[]> spareBuffers = new ArrayBlockingQueue<>(4);

    PageCache newCache() {
        return new PageCache(ring);
    }

    byte[] borrowBuffer() {
        byte[] spare = spareBuffers.poll();
        return spare != null ? spare : new byte[BUFFER_BYTES];
    }

    void returnBuffer(byte[] buffer) {
        spareBuffers.offer(buffer);
    }
}
