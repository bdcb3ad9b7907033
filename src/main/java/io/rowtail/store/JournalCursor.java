package io.rowtail.store;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads the journal's records in order, through a window that grows with the backlog. */
final class JournalCursor {
    private static final int MAX_WINDOW_BYTES = 256 << 10;
    private static final byte[] NO_WINDOW = {};

    private final Journal journal;
    private byte[] window = NO_WINDOW;
    private long windowStart;
    private int windowLength;
    private long address;

    JournalCursor(Journal journal, long address) {
        this.journal = journal;
        this.address = address;
        windowStart = address;
    }

    /** Where the next record starts. */
    long address() {
        return address;
    }

    /** The next record, valid until the following call; null if no intact one lies before {@code limit}. */
    @Nullable
    JournalRecord next(long limit) throws IOException {
        JournalRecord record = JournalRecord.parse(window, (int) (address - windowStart), windowLength, address);
        if (record == null) {
            int wanted = (int) Math.min(MAX_WINDOW_BYTES, limit - address);
            if (window.length < wanted) {
                window = new byte[Math.min(MAX_WINDOW_BYTES, 2 * wanted)];
            }
            windowStart = address;
            windowLength = journal.read(address, window, wanted);
            record = JournalRecord.parse(window, 0, windowLength, address);
        }
        if (record != null) {
            address += record.size();
        }
        return record;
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
