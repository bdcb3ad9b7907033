package io.rowtail.capture.recording;

import java.util.concurrent.TimeUnit;

/**
 * Spaces the scans of a database whose journal does not say what has changed, so that they take a tenth of a core. It is
 * told the time. Not thread-safe.
 */
final class ScanPacer {
    private static final int TIME_PER_WORK = 10;
    /** How far it may get ahead of its share, so that a few quick scans need not wait. */
    private static final long CREDIT_NANOS = 500_000_000;
    /** What starting and ending a scan cost besides. */
    private static final long OVERHEAD_NANOS = 1_000_000;

    private static final long PATIENCE_NANOS = 10_000_000_000L;

    private boolean hasScanned;
    /** When the scans so far will have taken no more than their share. */
    private long evenAt;

    private boolean isFailing;
    private long failingSince;

    /**
     * How long to wait before the next scan.
     *
     * @param workNanos how long the last one took
     * @param endedAt when it ended
     * @param succeeded false if a write cut it short
     */
    long delayMillis(long workNanos, long endedAt, boolean succeeded, long now) {
        failingSince = isFailing ? failingSince : now;
        isFailing = !succeeded;
        long work = workNanos + OVERHEAD_NANOS;
        long beganAt = endedAt - work;
        evenAt = (hasScanned && evenAt - beganAt > 0 ? evenAt : beganAt) + TIME_PER_WORK * work;
        hasScanned = true;
        return TimeUnit.NANOSECONDS.toMillis(Math.max(0, evenAt - CREDIT_NANOS - now));
    }

    /** Whether every scan has been cut short for so long that the user must hear of it. */
    boolean isStuck(long now) {
        return isFailing && now - failingSince > PATIENCE_NANOS;
    }
}
