package io.rowtail.store;

import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Rebuilds pages from the base and the journal. Not thread-safe, and its caller holds {@link BaseCopy#lock}. */
final class PageReader {
    private static final int READ_AHEAD_BYTES = 128 << 10;
    /** A page at most this far after the last one continues a scan. */
    private static final int STRIDE = 8;

    private static final int SCAN_PAGES = 2;
    /** Most deltas are shorter, and a record's length is not known until it is read. */
    private static final int FIRST_READ_BYTES = 640;

    private static final byte[] NOTHING = {};

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record DeltaChain(byte[] first, @Nullable DeltaChain later) {}

    final BaseCopy baseCopy;
    final Journal journal;
    final PageCache cache;
    private final boolean verify;
    private final @Nullable JournalReader cursor;
    private byte[] scratch = NOTHING;

    private byte[] slots = NOTHING;
    private long[] hashes = {};
    private long slotsFold;
    private int firstSlot;
    private int slotCount;
    private int lastPage;
    private int streak;

    /**
     * Makes a reader.
     *
     * @param verify false where a crash in a fold may have torn base pages that deltas are about to mend
     * @param cursor one that may still have the records at hand
     */
    PageReader(BaseCopy baseCopy, Journal journal, PageCache cache, boolean verify, @Nullable JournalReader cursor) {
        this.baseCopy = baseCopy;
        this.journal = journal;
        this.cache = cache;
        this.verify = verify;
        this.cursor = cursor;
    }

    /** A new array with the page as the record at the address left it. */
    byte[] rebuild(int number, int pageSize, long address) {
        try {
            return applyDeltas(number, pageSize, address);
        } catch (IOException e) {
            throw journal.failure(e);
        }
    }

    private byte[] applyDeltas(int number, int pageSize, long address) throws IOException {
        long folded = baseCopy.foldedEnd();
        byte[] page = null;
        DeltaChain deltas = null;
        for (long at = address; page == null; ) {
            PageCache.Entry cached = at == address ? null : cache.get(number, PageCache.version(at, folded));
            if (cached != null) {
                page = cached.bytes().clone();
            } else if (at < folded) {
                page = base(number, pageSize);
            } else {
                JournalRecord record = record(at, number, pageSize);
                at = record.previous();
                if (at == 0) {
                    page = record.copyPayload();
                } else {
                    deltas = new DeltaChain(record.copyPayload(), deltas);
                }
            }
        }
        for (; deltas != null; deltas = deltas.later) {
            if (!PageDelta.apply(deltas.first, page)) {
                throw journal.damaged(address);
            }
        }
        return page;
    }

    /** A new array with a page of the base. The longer a scan has gone on, the further it reads ahead. */
    byte[] base(int number, int pageSize) throws IOException {

        boolean scanning = number > lastPage && number - lastPage <= STRIDE;
        streak = scanning ? Math.min(streak + 1, READ_AHEAD_BYTES / pageSize) : streak / 2;
        lastPage = number;
        if (slotsFold != baseCopy.foldedEnd() || number < firstSlot || number - firstSlot >= slotCount) {
            int count = Math.max(1, streak);
            slots = slots.length >= count * pageSize ? slots : new byte[count * pageSize];
            slotCount = 0;
            baseCopy.read(number, count, pageSize, slots);
            hashes = baseCopy.hashes(number, count);
            slotsFold = baseCopy.foldedEnd();
            firstSlot = number;
            slotCount = count;
        }
        int at = (number - firstSlot) * pageSize;
        if (verify) {
            baseCopy.verify(number, pageSize, slots, at, hashes[number - firstSlot]);
        }
        return Arrays.copyOfRange(slots, at, at + pageSize);
    }

    /** Whether the last pages of the base were read in order. */
    boolean isScanning() {
        return streak >= SCAN_PAGES;
    }

    /** A page's record, which is valid until the next call. */
    JournalRecord record(long address, int page, int pageSize) throws IOException {
        JournalRecord record = cursor == null ? null : cursor.recall(address);
        if (record == null) {
            int most = JournalRecord.HEADER_BYTES + pageSize;
            scratch = scratch.length >= most ? scratch : new byte[most];
            int length = journal.read(address, scratch, 0, Math.min(FIRST_READ_BYTES, most));
            record = JournalRecord.parse(scratch, 0, length, address);
            if (record == null) {
                length += journal.read(address + length, scratch, length, most - length);
                record = JournalRecord.parse(scratch, 0, length, address);
            }
        }
        if (record == null || record.page() != page || (record.previous() == 0 && record.length() != pageSize)) {
            throw journal.damaged(address);
        }
        return record;
    }

    /** Gives back the buffers, which a fleet could not afford to keep for every quiet database. */
    void rest() {
        scratch = NOTHING;
        slots = NOTHING;
        slotCount = 0;
        streak = 0;
    }
}
