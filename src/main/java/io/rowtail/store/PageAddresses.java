package io.rowtail.store;

import java.util.Arrays;
import java.util.stream.LongStream;

/** For each page, the address of its latest journal record, or 0. Takes memory only around pages that have one. */
final class PageAddresses {
    private static final int CHUNK_BITS = 8;
    private static final int CHUNK_MASK = (1 << CHUNK_BITS) - 1;

    private long[][] chunks = {};

    long get(int page) {
        int number = page >>> CHUNK_BITS;
        return number < chunks.length && chunks[number] != null ? chunks[number][page & CHUNK_MASK] : 0;
    }

    void put(int page, long address) {
        int number = page >>> CHUNK_BITS;
        if (number >= chunks.length) {
            chunks = Arrays.copyOf(chunks, number + 1 + number / 2);
        }
        if (chunks[number] == null) {
            chunks[number] = new long[CHUNK_MASK + 1];
        }
        chunks[number][page & CHUNK_MASK] = address;
    }

    /** The first page from {@code from} on that has a record, or 0. */
    int next(int from) {
        for (long page = from; page >>> CHUNK_BITS < chunks.length; page++) {
            if (chunks[(int) (page >>> CHUNK_BITS)] == null) {
                page |= CHUNK_MASK;
            } else if (get((int) page) != 0) {
                return (int) page;
            }
        }
        return 0;
    }

    /** Frees the chunks whose records all lie before the address. */
    void prune(long address) {
        for (int i = 0; i < chunks.length; i++) {
            if (chunks[i] != null && LongStream.of(chunks[i]).allMatch(each -> each < address)) {
                chunks[i] = null;
            }
        }
    }
}
