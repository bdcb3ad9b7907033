package io.rowtail.store;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads the journal's records in order, through a window that grows with the backlog. */
final class JournalReader {
    private static final int MAX_WINDOW_BYTES = 1 << 20;
    /** More than the largest record. */
    private static final int READ_BYTES = 120 << 10;

    private static final byte[] NO_WINDOW = {};

    private final Journal journal;
    private byte[] window = NO_WINDOW;
    private long windowStart;
    private int windowLength;
    private long address;
    private long transactionStart;

    JournalReader(Journal journal, long address) {
        this.journal = journal;
        this.address = address;
        windowStart = address;
        transactionStart = address;
    }

    /** Another cursor at the same place. */
    JournalReader copy() {
        return new JournalReader(journal, address);
    }

    /** Where the next record starts. */
    long address() {
        return address;
    }

    /** Whether a durable commit lies ahead. */
    boolean hasDurable() {
        return address < journal.durableEnd();
    }

    /** The next record, valid until the following call; null if no intact one lies before {@code limit}. */
    @Nullable
    JournalRecord next(long limit) throws IOException {
        JournalRecord record = JournalRecord.parse(window, (int) (address - windowStart), windowLength, address);
        if (record == null) {
            slide(limit);
            record = JournalRecord.parse(window, (int) (address - windowStart), windowLength, address);
        }
        if (record != null) {
            address += record.size();
            transactionStart = record.page() == 0 ? address : transactionStart;
        }
        return record;
    }

    /** The same, where a durable commit lies ahead. */
    JournalRecord nextDurable() {
        try {
            JournalRecord record = next(journal.durableEnd());
            if (record == null) {
                throw journal.damaged(address);
            }
            return record;
        } catch (IOException e) {
            throw journal.failure(e);
        }
    }

    /** Reads on. The open transaction stays in the window if it fits, since its pages are about to be asked for. */
    private void slide(long limit) throws IOException {
        boolean keeps = transactionStart >= windowStart && address - transactionStart <= MAX_WINDOW_BYTES - READ_BYTES;
        int kept = keeps ? (int) (address - transactionStart) : 0;
        int wanted = (int) Math.min(READ_BYTES, limit - address);
        int from = (int) (address - kept - windowStart);
        byte[] old = window;
        if (window.length < kept + wanted) {
            window = new byte[Math.min(MAX_WINDOW_BYTES, 2 * (kept + wanted))];
        }
        if (from != 0 || old != window) {
            System.arraycopy(old, from, window, 0, kept);
        }
        windowStart = address - kept;
        windowLength = kept + journal.read(address, window, kept, wanted);
    }

    /** A record that was returned earlier, if it is still in the window. */
    @Nullable
    JournalRecord recall(long earlier) {
        return earlier >= windowStart && earlier < address
                ? new JournalRecord(window, (int) (earlier - windowStart))
                : null;
    }

    /** Gives back the window, which a fleet could not afford to keep for every quiet database. */
    void rest() {
        window = NO_WINDOW;
        windowStart = address;
        windowLength = 0;
    }
}
