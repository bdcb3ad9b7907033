package io.rowtail.live.follow;

import io.rowtail.support.Scheduler;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Tends every pin while the {@link Copier} is stuck, as it is in a write to a slow disk. Otherwise the applications' logs
 * would grow for as long. It takes a thread only while there has been something to write lately.
 */
final class StallGuard {
    private static final long STALL_NANOS = 10_000_000;
    private static final long BUSY_NANOS = 2_000_000;
    /** A log that is written rarely takes longer than this to reach its bound. */
    private static final long CALM_NAP_NANOS = 50_000_000;

    private static final long LINGER_NANOS = 1_000_000_000;

    private final Collection<CommitFollower> followers;
    private final Scheduler clock;
    private final Executor threads;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile boolean inTick;
    private volatile long tickBeganAt;
    private volatile long armedAt;

    StallGuard(Collection<CommitFollower> followers, Scheduler clock, Executor threads) {
        this.clock = clock;
        this.followers = followers;
        this.threads = threads;
    }

    void tickBegins(long now) {
        tickBeganAt = now;
        inTick = true;
    }

    void tickEnds() {
        inTick = false;
    }

    /** Says that the tick may get stuck. */
    void arm() {
        armedAt = tickBeganAt;
        if (!running.get() && running.compareAndSet(false, true)) {
            threads.execute(this::run);
        }
    }

    private void run() {
        do {
            try {
                while (isNeeded()) {
                    boolean isBusy = inTick || clock.nanoTime() - armedAt < BUSY_NANOS;
                    LockSupport.parkNanos(isBusy ? STALL_NANOS : CALM_NAP_NANOS);
                    if (inTick && clock.nanoTime() - tickBeganAt > STALL_NANOS) {
                        followers.forEach(CommitFollower::tendLocks);
                    }
                }
            } finally {
                running.set(false);
            }
        } while (isNeeded() && running.compareAndSet(false, true));
    }

    private boolean isNeeded() {
        return clock.nanoTime() - armedAt < LINGER_NANOS || (inTick && armedAt == tickBeganAt);
    }
}
