package io.rowtail.format;

/**
 * A place in a write-ahead log: after a frame, or at the start if {@code frame} is 0.
 *
 * @param salts both salts, which name one log between two resets
 * @param checksum both words of the checksum so far, which name that log's content
 */
public record WalPosition(long salts, int frame, long checksum) {
    public long salt1() {
        return salts >>> 32;
    }

    public long salt2() {
        return salts & 0xffff_ffffL;
    }
}
