package io.rowtail.live.wal;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.WalFile;
import io.rowtail.live.files.WalIndex;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Finds the pages of the main file that differ from {@link ExpectedPages}, while checkpoints may be writing it. */
final class PageComparison {
    private final DatabaseFiles files;
    private final LogSequence logs;
    private final ExpectedPages expected;
    private final int pageSize;

    PageComparison(DatabaseFiles files, LogSequence logs, ExpectedPages expected, int pageSize) {
        this.files = files;
        this.logs = logs;
        this.expected = expected;
        this.pageSize = pageSize;
    }

    /** Among the first page, and at most so many of those that changed last. */
    BitSet differingRecent(CommittedLog seen, int most, byte[] buffer) throws IOException {
        int[] recent = expected.lastChanged(logs.current().wal(), seen, most);
        BitSet differing = new BitSet();
        compare(1, 1, buffer, differing);
        for (int page : recent) {
            compare(page, 1, buffer, differing);
        }
        return differing;
    }

    /** Adds those from {@code first} up to, but not including, {@code end}. */
    void compareRange(int first, long end, byte[] buffer, BitSet differing) throws IOException {
        for (long page = first; page < end; page += buffer.length / pageSize) {
            compare((int) page, (int) Math.min(buffer.length / pageSize, end - page), buffer, differing);
        }
    }

    private void compare(int first, int count, byte[] buffer, BitSet differing) throws IOException {
        int length = count * pageSize;
        Arrays.fill(buffer, files.main().read((first - 1L) * pageSize, buffer, 0, length), length, (byte) 0);
        for (int i = 0; i < count; i++) {
            if (expected.differs(first + i, buffer, i * pageSize, logs.current().wal())) {
                differing.set(first + i);
            }
        }
    }

    /** Whether checkpoints that ran while the pages were being read account for all that differ. */
    boolean isExcused(BitSet differing, CommittedLog seen) throws IOException {
        excuse(differing, logs.current(), seen.backfilled(), expected.frame());
        if (!differing.isEmpty()) {
            logs.look(true);
            excuse(differing, logs.current(), seen.backfilled(), expected.frame());
        }
        for (LogFiles later : logs.hasMissed() ? List.<LogFiles>of() : logs.later()) {
            excuse(differing, later, 0, 0);
        }
        return differing.isEmpty();
    }

    private void excuse(BitSet differing, LogFiles source, int backfilled, int copied) throws IOException {
        WalFile wal = source.wal();
        CommittedLog latest = differing.isEmpty() ? null : source.awaitCommitted();
        if (wal == null || latest == null) {
            return;
        }
        WalIndex.Header log = latest.log();
        int last = expected.mayHaveSkippedPages(backfilled) ? log.frames() : latest.attempted();
        differing.andNot(wal.pagesBetween(log, backfilled, last));
        if (!differing.isEmpty()) {
            // A checkpoint after a commit that shrank the database leaves out the pages past that size.
            int kept = wal.fewestPages(log, Math.min(backfilled, copied), last);
            differing.clear(Math.min(kept, Integer.MAX_VALUE - 1) + 1, Integer.MAX_VALUE);
        }
    }
}
