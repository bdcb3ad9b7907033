package io.rowtail.capture.stream;

/**
 * Since when the oldest of some commits has been waiting. Each stage of delivery knows that of the commits which it has,
 * and a consumer's lag is the longest of its stages'.
 *
 * @param sinceMillis since the epoch
 */
public record Lag(long sinceMillis) {
    /** No commit waits. */
    public static final Lag NONE = new Lag(Long.MAX_VALUE);

    public boolean isNone() {
        return equals(NONE);
    }

    public Lag max(Lag other) {
        return other.sinceMillis < sinceMillis ? other : this;
    }

    /** With a further commit, which was seen at this time. */
    public Lag including(long seenAtMillis) {
        return seenAtMillis < sinceMillis ? new Lag(seenAtMillis) : this;
    }

    /** Never negative, whatever the clocks have done. */
    public long millisAt(long nowMillis) {
        return Math.max(0, nowMillis - sinceMillis);
    }
}
