package io.rowtail.live.rollback;

import static io.rowtail.live.files.GapException.Kind.UNJOURNALLED;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.GapException;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads pages as they were between two transactions, with no lock. It reads the main file first and the journals afterwards.
 * SQLite saves a page in its journal before overwriting it, so whatever was read too late is found there.
 */
final class PastPages {
    private static final int BYTES_PER_TURN = 4 << 20;

    private final DatabaseFiles files;
    private final RollbackSequence sequence;
    private final int pageSize;

    PastPages(DatabaseFiles files, RollbackSequence sequence, int pageSize) {
        this.files = files;
        this.sequence = sequence;
        this.pageSize = pageSize;
    }

    /** Reads the journals on for a turn, and returns whether that reached the end of each. */
    boolean readJournals(List<RollbackJournal> journals) throws IOException {
        for (RollbackJournal journal : journals) {
            if (!journal.readOn(BYTES_PER_TURN / pageSize)) {
                return false;
            }
        }
        return true;
    }

    /** The same for one page; null asks for another call. */
    byte @Nullable [] read(int page, int after) throws IOException {
        byte[] bytes = new byte[pageSize];
        return read(new int[] {page}, after, bytes) ? bytes : null;
    }

    /**
     * Fills the buffer with the pages. False asks for another call, because a large journal has not been read yet.
     *
     * @param after how many of the sequence's transactions lie before the version that is wanted
     */
    boolean read(int[] pages, int after, byte[] buffer) throws IOException {
        BitSet pastTheEnd = new BitSet();
        for (int i = 0; i < pages.length; i++) {
            int filled = files.main().read((pages[i] - 1L) * pageSize, buffer, i * pageSize, pageSize);
            Arrays.fill(buffer, i * pageSize + filled, (i + 1) * pageSize, (byte) 0);
            pastTheEnd.set(i, filled < pageSize);
        }
        List<RollbackJournal> journals = sequence.look().journals();
        List<RollbackJournal> later = journals.subList(after, journals.size());
        if (!readJournals(later)) {
            return false;
        }
        for (int i = 0; i < pages.length; i++) {
            if (!restore(pages[i], later, buffer, i * pageSize) && pastTheEnd.get(i)) {
                throw new GapException(UNJOURNALLED, "it was cut short before a commit was copied");
            }
        }
        if (!later.isEmpty()) {
            sequence.look(); // A journal that is kept may have been given to another transaction meanwhile.
        }
        return true;
    }

    /** Returns false if the main file has the version that is wanted. */
    private static boolean restore(int page, List<RollbackJournal> later, byte[] buffer, int offset)
            throws IOException {
        for (int i = 0; i < later.size(); i++) {
            RollbackJournal journal = later.get(i);
            // One transaction can free a page and the next overwrite it, with neither saving it.
            if (i > 0 && (page > journal.originalPages() || (journal.freePages().get(page) && !journal.has(page)))) {
                throw new GapException(UNJOURNALLED, "a page was freed and used again before it was copied");
            }
            if (journal.has(page)) {
                journal.read(page, buffer, offset);
                return true;
            }
        }
        return false;
    }
}
