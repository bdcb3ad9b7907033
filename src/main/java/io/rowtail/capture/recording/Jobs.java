package io.rowtail.capture.recording;

import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;

/** One capture's background work, on threads that it shares. The first failure is reported, and cancels the rest. */
public final class Jobs {
    public interface Job {
        void run() throws IOException;
    }

    private final Scheduler bulk;
    private final Scheduler sync;
    private final Consumer<Throwable> failures;
    private final ReadWriteLock running = new ReentrantReadWriteLock();
    private volatile boolean cancelled;
    private volatile boolean failed;

    public Jobs(Scheduler bulk, Scheduler sync, Consumer<Throwable> failures) {
        this.bulk = bulk;
        this.sync = sync;
        this.failures = failures;
    }

    long nanoTime() {
        return bulk.nanoTime();
    }

    public void bulk(long delayMillis, Job job) {
        bulk.schedule(TimeUnit.MILLISECONDS.toNanos(delayMillis), () -> run(job));
    }

    void sync(long delayNanos, Job job) {
        sync.schedule(delayNanos, () -> run(job));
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

    public boolean isCancelled() {
        return cancelled;
    }

    /** Drops the jobs that have not started, and waits for those that have. Returns whether any failed. */
    @SuppressWarnings("LockNotBeforeTry") // Getting the lock is the waiting.
    public boolean cancel() {
        cancelled = true;
        running.writeLock().lock();
        running.writeLock().unlock();
        return failed;
    }
}
