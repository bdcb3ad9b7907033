package io.rowtail.live.wal;

import io.rowtail.format.PageMap;
import io.rowtail.format.WalPosition;
import io.rowtail.live.files.WalFile;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What the main file must hold if only SQLite has written it. It keeps a checksum of each page's newest version, from the
 * first scan of the file and from the frames that were copied since. Thread-safe.
 */
final class ExpectedPages {
    /** How many of the pages that changed last are remembered. */
    static final int RECENT = 64;

    private static final int UNKNOWN = 0;

    private final int pageSize;
    private int[] checksums = {};
    private int lastKnownPage;
    private boolean isComplete;
    /** Newest first, each once, and then zeros. */
    private final int[] recent = new int[RECENT];
    /** The pages of copied frames that may not have been backfilled, of which the main file can hold any version. */
    private final BitSet ahead = new BitSet();

    private int frame;
    /** For each page, its last frame among those that were backfilled before they were copied. */
    private PageMap uncopied = new PageMap();

    private int uncopiedEnd;
    /** How many frames the log had when all of them were last seen to be backfilled. */
    private int wholeAt;

    ExpectedPages(int pageSize) {
        this.pageSize = pageSize;
    }

    /** Says that the frames of a log will follow, after this one. */
    synchronized void startLog(int after) {
        frame = after;
        ahead.clear();
        uncopied = new PageMap();
        uncopiedEnd = after;
        wholeAt = 0;
    }

    /** Takes pages from the first scan. A frame of the same page overrides them, whether it comes earlier or later. */
    void scanned(int first, int count, byte[] pages) {
        for (int i = 0; i < count && !isComplete(); i++) {
            int checksum = checksum(pages, i * pageSize);
            synchronized (this) {
                if (checksumOf(first + i) == UNKNOWN) {
                    put(first + i, checksum);
                }
            }
        }
    }

    /** Says that a scan has reached the end of the file. */
    synchronized void complete() {
        isComplete = true;
    }

    synchronized boolean isComplete() {
        return isComplete;
    }

    /** Takes a frame, unless another sink's copy has passed it already. */
    synchronized void copied(int page, byte[] buffer, int offset, int pagesAfterCommit, WalPosition position) {
        if (position.frame() != frame + 1) {
            return;
        }
        frame++;
        put(page, checksum(buffer, offset));
        ahead.set(page);
        int at = 0;
        while (at < RECENT - 1 && recent[at] != page) {
            at++;
        }
        System.arraycopy(recent, 0, recent, 1, at);
        recent[0] = page;
        // Checkpoints leave out the pages past the end, and a page may come back without being written.
        if (pagesAfterCommit != 0 && pagesAfterCommit < lastKnownPage) {
            Arrays.fill(checksums, pagesAfterCommit + 1, lastKnownPage + 1, UNKNOWN);
            lastKnownPage = pagesAfterCommit;
        }
    }

    /** Takes note of how much of the log has been backfilled. */
    synchronized void backfilled(CommittedLog committed) {
        if (committed.backfilled() >= frame) {
            ahead.clear();
        }
        wholeAt = committed.isBackfilled() ? committed.backfilled() : wholeAt;
    }

    /** A checkpoint that stops short of the log's end passes over every page that has a frame further on. */
    synchronized boolean mayHaveSkippedPages(int backfilled) {
        return backfilled > wholeAt;
    }

    /**
     * Reads which pages the backfilled frames hold that have not been copied, and returns the pages that changed last,
     * newest first. An older version of the database differs in the first of them, unless it is the same in all others.
     */
    synchronized int[] lastChanged(@Nullable WalFile wal, CommittedLog committed, int most) throws IOException {
        int[] pages = new int[2 * RECENT];
        int count = 0;
        if (wal != null) {
            for (int next = Math.max(frame, uncopiedEnd) + 1; next <= committed.backfilled(); next++) {
                int page = wal.pageNumber(committed.log(), next);
                uncopied.put(page <= committed.log().pageCount() ? page : 0, next);
                uncopiedEnd = next;
            }
            for (int last = committed.backfilled(); last > frame && count < RECENT; last--) {
                pages[count++] = wal.pageNumber(committed.log(), last);
            }
        }
        System.arraycopy(recent, 0, pages, count, RECENT);
        return Arrays.stream(pages)
                .filter(page -> page > 0 && isKnown(page))
                .distinct()
                .limit(most)
                .toArray();
    }

    /** The last frame that was copied. */
    synchronized int frame() {
        return frame;
    }

    /** Whether the main file must hold one known version of the page. */
    synchronized boolean isKnown(int page) {
        return uncopied.get(page) > frame || (checksumOf(page) != UNKNOWN && !ahead.get(page));
    }

    /** Whether a page of the main file is known to be wrong. Call {@link #lastChanged} first. */
    synchronized boolean differs(int page, byte[] buffer, int offset, @Nullable WalFile wal) throws IOException {
        int last = (int) uncopied.get(page);
        if (wal != null && last > frame) {
            return !Arrays.equals(wal.page(last, pageSize), 0, pageSize, buffer, offset, offset + pageSize);
        }
        return isKnown(page) && checksums[page] != checksum(buffer, offset);
    }

    private int checksumOf(int page) {
        return page < checksums.length ? checksums[page] : UNKNOWN;
    }

    private void put(int page, int checksum) {
        if (page >= checksums.length) {
            checksums = Arrays.copyOf(checksums, (int) Math.min(Integer.MAX_VALUE, page + 16L + page / 8));
        }
        checksums[page] = checksum;
        lastKnownPage = Math.max(lastKnownPage, page);
    }

    private int checksum(byte[] buffer, int offset) {
        CRC32C crc = new CRC32C();
        crc.update(buffer, offset, pageSize);
        int checksum = (int) crc.getValue();
        return checksum == UNKNOWN ? 1 : checksum;
    }
}
