package io.rowtail.delta;

import java.nio.ByteBuffer;

/**
 * Fossil's delta format ("Fossil Delta Format", {@code delta_format.wiki} in Fossil's documentation).
 *
 * <pre>
 * delta   = size "\n" segment* checksum ";"     the size and the checksum are the target's
 * segment = length ":" bytes                    a literal
 *         | length "@" offset ","               a copy from the base; length 0 runs to its end
 * </pre>
 *
 * Numbers are unsigned 32-bit, in base 64, most significant digit first. In two places this follows the {@code fossil}
 * program and not that page: the digits are {@link #DIGITS} and not those of RFC 3548, and the checksum wraps at 2^32.
 *
 * <p>The checksum is a plain sum, which misses words that have changed places. {@link Patch} adds a stronger one.
 */
public final class FossilDelta {
    static final String DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz~";

    private FossilDelta() {}

    /** A delta that turns the base into the target, in time linear in their sizes. It may be larger than the target. */
    public static byte[] create(byte[] base, byte[] target) {
        return new Encoder(base, target).encode();
    }

    /**
     * The target.
     *
     * @throws DeltaException if the delta is malformed, or its result fails the checksum or is over 10^9 bytes
     */
    public static byte[] apply(byte[] base, byte[] delta) {
        return new Decoder(base, delta).decode();
    }

    /** The sum of the big-endian 32-bit words, the last one padded with zeros. */
    static long checksum(byte[] bytes) {
        ByteBuffer words = ByteBuffer.wrap(bytes);
        int sum = 0;
        int at = 0;
        for (; at <= bytes.length - Integer.BYTES; at += Integer.BYTES) {
            sum += words.getInt(at);
        }
        for (int shift = 24; at < bytes.length; at++, shift -= 8) {
            sum += (bytes[at] & 0xff) << shift;
        }
        return Integer.toUnsignedLong(sum);
    }
}
