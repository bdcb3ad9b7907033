package io.rowtail.capture.recording;

/**
 * Decides when to hold the database as a connection does. A hold keeps every commit in the log, but it also keeps the
 * application's last close from bringing the main file up to date. So it is a last resort, and a brief one. This is a
 * state machine that is told the time. Thread-safe.
 */
final class HoldPolicy {
    static final int MISSES = 4;
    static final int FAILED_SCANS = 6;
    static final long IDLE_NANOS = 100_000_000;
    /** A miss after this much undisturbed following is a first one again. */
    static final long CALM_NANOS = 1_000_000_000;

    private final boolean keepOpen;
    private int misses;
    private int failedScans;
    private boolean isScanning = true;
    private boolean isHolding;
    private long calmSince;
    private long activeAt;

    /** @param keepOpen whether the user has asked to hold it all the time */
    HoldPolicy(boolean keepOpen) {
        this.keepOpen = keepOpen;
    }

    /** Commits were discarded before they could be copied. Returns whether it is worth trying again at once. */
    synchronized boolean missed(long now) {
        misses = isScanning || isHolding || now - calmSince < CALM_NANOS ? misses + 1 : 1;
        failedScans += isScanning ? 1 : 0;
        isScanning = true;
        activeAt = now;
        return misses <= MISSES;
    }

    synchronized void scanEnded(long now) {
        isScanning = false;
        failedScans = 0;
        calmSince = now;
    }

    /** Says that there has been a commit, or a pause in which commits could not be seen. */
    synchronized void active(long now) {
        activeAt = now;
    }

    /** @param canClose whether this account can make up for a close that the hold prevents */
    synchronized boolean shouldHold(long now, boolean canClose) {
        boolean isBusy = canClose && misses >= MISSES && (isHolding || isScanning) && now - activeAt < IDLE_NANOS;
        boolean holds = keepOpen || isBusy || (isScanning && failedScans >= FAILED_SCANS);
        calmSince = isHolding ? now : calmSince;
        isHolding = holds;
        return holds;
    }

    /** Whether a hold, once taken, is never to be reconsidered. */
    boolean isPermanent() {
        return keepOpen;
    }
}
