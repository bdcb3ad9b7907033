package io.rowtail.capture.recording;

import io.rowtail.RowtailException;
import io.rowtail.format.Bytes;
import io.rowtail.format.Image;
import io.rowtail.format.PageSource;
import io.rowtail.format.TreeCheck;
import io.rowtail.live.CommitAccess;
import io.rowtail.live.files.GapException;
import io.rowtail.store.Commit;
import io.rowtail.store.Comparison;
import io.rowtail.store.Store;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Reads a main file from end to end, in the background: into a new store, or to compare it with a store. */
final class FileScan {
    private static final int CHUNK_BYTES = 256 << 10;
    private static final int CHUNKS_PER_JOB = 64;
    /** How long a file that was overwritten has to stay as it is. */
    private static final long QUIET_MILLIS = 250;

    enum Reason {
        /** The journal mode leaves no other way to find a commit. */
        ROUTINE,
        GAP,
        /** The file must be whole, and stay as it is for a while. */
        OVERWRITE,
        /** The file must be whole, but SQLite may be the one who keeps writing it. */
        WRITTEN_SINCE_OVERWRITE
    }

    interface Findings {
        /** Takes consecutive pages, and which of them differ from the store, counted from 0. */
        void differing(int first, BitSet differing, byte[] pages) throws IOException;

        /** The database's size after the last commit that the log has added, or 0. */
        int loggedPageCount();

        void stopped(Throwable cause);
    }

    private final CommitAccess log;
    private final Store store;
    private final Jobs jobs;
    private final Findings findings;
    private final Reason reason;
    private final int pageSize;
    /** Held by a running job. Taken before the lock of the findings. */
    private final Object running = new Object();

    private volatile boolean cancelled;
    private volatile long scannedBytes;
    private volatile long fileBytes;
    private final AtomicLong workNanos = new AtomicLong();
    private volatile long endedAt;
    private volatile boolean hasNewZeros;
    private volatile IntSupplier pageCount = () -> 0;

    FileScan(CommitAccess log, Store store, Jobs jobs, Findings findings, Reason reason) {
        this.log = log;
        this.store = store;
        this.jobs = jobs;
        this.findings = findings;
        this.reason = reason;
        endedAt = jobs.nanoTime();
        pageSize = log.pageSize();
    }

    long scannedBytes() {
        return scannedBytes;
    }

    /** How long it has been at work. */
    long workNanos() {
        return workNanos.get();
    }

    /** When it was last at work. */
    long endedAt() {
        return endedAt;
    }

    long fileBytes() {
        return fileBytes;
    }

    /**
     * Scans, and then asks the log for a barrier.
     *
     * @param newest the version to compare with, or null to make the first copy
     */
    void start(@Nullable Commit newest) {
        inBackground(0, () -> {
            fileBytes = log.fileBytes();
            scanFrom(1, newest == null ? null : store.comparison(newest.number()));
        });
    }

    /** The database's size if the log has added nothing to the file. Throws if the file is then not a whole database. */
    int pageCount() {
        return pageCount.getAsInt();
    }

    /** Returns once no job is running. */
    void cancel() {
        cancelled = true;
        synchronized (running) {
            pageCount = () -> 0;
        }
    }

    private void inBackground(long delayMillis, Jobs.Job job) {
        jobs.bulk(delayMillis, () -> {
            try {
                synchronized (running) {
                    if (!cancelled) {
                        long start = jobs.nanoTime();
                        job.run();
                        endedAt = jobs.nanoTime();
                        workNanos.addAndGet(endedAt - start);
                    }
                }
            } catch (IOException | RuntimeException e) {
                findings.stopped(e);
            }
        });
    }

    /** Scans a slice, and queues the next behind other databases' work. Pages beyond the first size are in the log. */
    private void scanFrom(int firstPage, @Nullable Comparison comparison) throws IOException {
        int lastPage = (int) Math.min(Integer.MAX_VALUE - 1, fileBytes / pageSize);
        int chunkPages = Math.max(1, Math.min(CHUNK_BYTES / pageSize, lastPage));
        byte[] pages = new byte[chunkPages * pageSize];

        int page = firstPage;
        for (int chunk = 0; chunk < CHUNKS_PER_JOB; chunk++) {
            int count = page > lastPage ? 0 : log.read(page, Math.min(chunkPages, lastPage - page + 1), pages);
            if (count == 0) {
                if (comparison != null) {
                    beyondTheEnd(page, comparison);
                }
                finish();
                return;
            }
            if (comparison == null) {
                // Each time, since other copies may be taking room too.
                store.room().checkDisk(fileBytes - scannedBytes);
                store.copy(page, count, pageSize, pages);
            } else {
                BitSet differing = comparison.differing(page, count, pageSize, pages);
                hasNewZeros =
                        hasNewZeros || differing.stream().anyMatch(i -> Bytes.isZero(pages, i * pageSize, pageSize));
                findings.differing(page, differing, pages);
            }
            page += count;
            scannedBytes = (page - 1L) * pageSize;
        }
        int next = page;
        inBackground(0, () -> scanFrom(next, comparison));
    }

    /** The store must not keep pages that the file lacks. If the database does use them, the log has them. */
    private void beyondTheEnd(int first, Comparison comparison) throws IOException {
        byte[] nothing = new byte[pageSize];
        for (int page = first; page <= Math.min(comparison.pageCount(), findings.loggedPageCount()); page++) {
            findings.differing(page, comparison.differing(page, 1, pageSize, nothing), nothing);
        }
    }

    private void finish() throws IOException {
        if (findings.loggedPageCount() == 0) {
            try {
                int count = measure();
                pageCount = () -> count;
            } catch (RowtailException | GapException e) {
                // It may be a checkpoint's doing, and then the log has commits to add by the time of the barrier.
                pageCount = () -> {
                    throw e;
                };
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        }
        inBackground(reason == Reason.OVERWRITE ? QUIET_MILLIS : 0, log::requestBarrier);
    }

    /** A copy that has paused can have its full length already, with zeros or old pages where it has not been. */
    private int measure() throws IOException {
        MainFile file = new MainFile(log.pageCountOfFile());
        if (reason == Reason.OVERWRITE
                || reason == Reason.WRITTEN_SINCE_OVERWRITE
                || hasNewZeros
                || Bytes.isZero(file.page(file.pageCount()), 0, pageSize)) {
            TreeCheck.run(Image.of(file));
        }
        return file.pageCount();
    }

    private final class MainFile implements PageSource {
        private final int pages;

        MainFile(int pages) {
            this.pages = pages;
        }

        @Override
        public String name() {
            return store.database().toString();
        }

        @Override
        public int pageSize() {
            return pageSize;
        }

        @Override
        public int pageCount() {
            return pages;
        }

        @Override
        public byte[] page(int number) {
            if (cancelled || jobs.isCancelled()) {
                throw new CancellationException();
            }
            try {
                byte[] page = new byte[pageSize];
                log.read(number, 1, page);
                return page;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
