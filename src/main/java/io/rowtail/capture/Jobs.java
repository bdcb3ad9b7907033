package io.rowtail.capture;

import io.rowtail.Threads;
import java.io.IOException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;

/** One capture's background work. */
@SuppressWarnings("FutureReturnValueIgnored") // run() reports every failure.
final class Jobs {
    /** Attaching, scanning and folding. */
    private static final ScheduledThreadPoolExecutor BULK = Threads.pool("rowtail-bulk", 3);
    /** Syncs, on which latency depends. They mostly wait for the disk, so several can overlap. */
    private static final ScheduledThreadPoolExecutor SYNC = Threads.pool("rowtail-sync", 8);

    interface Job {
        void run() throws IOException;
    }

    private final ReadWriteLock running = new ReentrantReadWriteLock();
    private final Consumer<Throwable> failures;
    private volatile boolean cancelled;
    private volatile boolean failed;

    Jobs(Consumer<Throwable> failures) {
        this.failures = failures;
    }

    void bulk(long delayMillis, Job job) {
        BULK.schedule(() -> run(job), delayMillis, TimeUnit.MILLISECONDS);
    }

    void sync(long delayNanos, Job job) {
        SYNC.schedule(() -> run(job), delayNanos, TimeUnit.NANOSECONDS);
    }

    private void run(Job job) {
        running.readLock().lock();
        try {
            if (!cancelled) {
                job.run();
            }
        } catch (IOException | RuntimeException | Error e) {
            cancelled = true; // After a failed sync or fold, only reopening the store tells what it holds.
            failed = true;
            failures.accept(e);
        } finally {
            running.readLock().unlock();
        }
    }

    boolean isCancelled() {
        return cancelled;
    }

    /** Drops the jobs that have not started, and waits for those that have. Returns whether any failed. */
    @SuppressWarnings("LockNotBeforeTry") // Getting the lock is the waiting.
    boolean cancel() {
        cancelled = true;
        running.writeLock().lock();
        running.writeLock().unlock();
        return failed;
    }
}
