package io.rowtail.support;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A clock, and threads that run tasks by it. */
public interface Scheduler {
    /** As {@link System#nanoTime}. */
    long nanoTime();

    void schedule(long delayNanos, Runnable task);

    /** The system's clock and a {@link Threads#pool}. */
    static Scheduler onThreads(String name, int size) {
        ScheduledThreadPoolExecutor pool = Threads.pool(name, size);
        return new Scheduler() {
            @Override
            public long nanoTime() {
                return System.nanoTime();
            }

            @Override
            @SuppressWarnings("FutureReturnValueIgnored") // Nothing is left for the future to report.
            public void schedule(long delayNanos, Runnable task) {
                pool.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
            }
        };
    }
}
