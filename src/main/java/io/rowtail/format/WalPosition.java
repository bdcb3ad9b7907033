package io.rowtail.format;

/**
 * A place in a write-ahead log: after a frame, or at the start if {@code frame} is 0.
 *
 * @param salts both salts, which name one log between two resets
 * @param checksum both words of the checksum so far, which name that log's content
 */
public record WalPosition(long salts, int frame, long checksum) {
    private static final long COUNTED = 1;

    /**
     * Outside WAL mode there is no log. The file's change counter then takes the place of the second salt.
     *
     * @param counted whether the counter is known to have counted every commit since the position before
     */
    public static WalPosition outsideWal(int changeCounter, boolean counted) {
        return new WalPosition(Integer.toUnsignedLong(changeCounter), 0, counted ? COUNTED : 0);
    }

    /** Whether the change counter shows that exactly one commit lies between an earlier position and this one. */
    public boolean isOneCommitAfter(WalPosition earlier) {
        return earlier.equals(outsideWal((int) earlier.salts, true))
                && equals(outsideWal((int) earlier.salts + 1, true));
    }

    public long salt1() {
        return salts >>> 32;
    }

    public long salt2() {
        return salts & 0xffff_ffffL;
    }
}
