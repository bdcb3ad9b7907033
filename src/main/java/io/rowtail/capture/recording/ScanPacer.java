package io.rowtail.capture.recording;

import java.util.concurrent.TimeUnit;

/** Spaces the scans of a database, so that they take a tenth of a core. It is told the time. Not thread-safe. */
final class ScanPacer {
    private static final int TIME_PER_WORK = 10;
    /** How far it may get ahead of its share, so that a rare scan, or a few quick ones, need not wait. */
    private static final long CREDIT_NANOS = 20_000_000_000L;
    /** What starting and ending a scan cost besides. */
    private static final long OVERHEAD_NANOS = 1_000_000;

    private boolean hasScanned;
    /** When the scans so far will have taken no more than their share. */
    private long evenAt;

    /**
     * How long to wait before the next scan.
     *
     * @param workNanos how long the last one took
     * @param endedAt when it ended
     */
    long delayMillis(long workNanos, long endedAt, long now) {
        long work = workNanos + OVERHEAD_NANOS;
        long beganAt = endedAt - work;
        evenAt = (hasScanned && evenAt - beganAt > 0 ? evenAt : beganAt) + TIME_PER_WORK * work;
        hasScanned = true;
        return TimeUnit.NANOSECONDS.toMillis(Math.max(0, evenAt - CREDIT_NANOS - now));
    }
}
