package io.rowtail.live.follow;

import io.rowtail.live.follow.CommitFollower.PollPace;

/**
 * Connections that follow each other at once. Their side files are queued, so copying them can wait for the burst to end.
 * Until then the thread that opens them needs the processor. Thread-safe.
 */
final class ConnectionBurst {
    private static final long BRISK_NANOS = 2_000_000;
    /** Longer than a page view's connections take. But a miss merges all the commits that are waiting. */
    private static final long WAIT_NANOS = 12_000_000;

    private volatile long heardAt;
    private volatile long waitingSince;

    ConnectionBurst(long now) {
        heardAt = now - WAIT_NANOS;
    }

    /** A side file has come or gone. */
    void heard(long now) {
        waitingSince = now - heardAt > WAIT_NANOS ? now : waitingSince;
        heardAt = now;
    }

    /** The follower has done all that there was to do. */
    void stepped(long now) {
        waitingSince = now;
    }

    boolean putsOffStep(long now) {
        return now - heardAt < WAIT_NANOS && now - waitingSince < WAIT_NANOS;
    }

    /** How soon to look for the next side file, while the step is put off. */
    PollPace pace(long now, boolean foundOne) {
        heardAt = foundOne ? now : heardAt;
        return now - heardAt < BRISK_NANOS ? PollPace.BRISK : PollPace.ACTIVE;
    }
}
