package io.rowtail.delta;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Makes one delta. It indexes the base's aligned blocks by hash, looks for one at each byte of the target, and widens
 * every hit in both directions. Each byte has two candidates at most, so no input makes it slow.
 */
final class Encoder {
    /** Longer than any copy segment, so a match always pays. */
    private static final int BLOCK_BYTES = 16;

    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final ByteBuffer base;
    private final ByteBuffer target;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    /** Offsets in the base. An unused slot says 0, which is compared like any other candidate. */
    private final int[] blocks;

    Encoder(byte[] base, byte[] target) {
        this.base = ByteBuffer.wrap(base);
        this.target = ByteBuffer.wrap(target);
        blocks = new int[Integer.highestOneBit(base.length / BLOCK_BYTES + 1) * 4];
        // Backwards, so that the first of equal blocks wins: it starts the longest run.
        for (int block = base.length / BLOCK_BYTES - 1; block >= 0; block--) {
            blocks[slot(this.base, block * BLOCK_BYTES)] = block * BLOCK_BYTES;
        }
    }

    byte[] encode() {
        number(target.limit(), '\n');
        int written = 0;
        int shift = 0;
        int at = 0;
        while (at <= target.limit() - BLOCK_BYTES) {
            // An edit in place leaves what follows it at the same distance as what came before.
            int from = matches(at + shift, at) ? at + shift : blocks[slot(target, at)];
            if (!matches(from, at)) {
                at++;
                continue;
            }
            while (at > written && from > 0 && base.get(from - 1) == target.get(at - 1)) {
                from--;
                at--;
            }
            int length = commonLength(from, at);
            literal(written, at);
            number(length, '@');
            number(from, ',');
            shift = from - at;
            at += length;
            written = at;
        }
        literal(written, target.limit());
        number(FossilDelta.checksum(target.array()), ';');
        return out.toByteArray();
    }

    private int slot(ByteBuffer bytes, int at) {
        long hash = (bytes.getLong(at) * GOLDEN_RATIO + bytes.getLong(at + Long.BYTES)) * GOLDEN_RATIO;
        return (int) (hash >>> Long.numberOfLeadingZeros(blocks.length - 1L));
    }

    private boolean matches(int from, int at) {
        return from >= 0
                && from <= base.limit() - BLOCK_BYTES
                && base.getLong(from) == target.getLong(at)
                && base.getLong(from + Long.BYTES) == target.getLong(at + Long.BYTES);
    }

    private int commonLength(int from, int at) {
        int length = Arrays.mismatch(base.array(), from, base.limit(), target.array(), at, target.limit());
        return length < 0 ? target.limit() - at : length;
    }

    private void literal(int start, int end) {
        if (start < end) {
            number(end - start, ':');
            out.write(target.array(), start, end - start);
        }
    }

    private void number(long value, char terminator) {
        int highestBit = Long.SIZE - 1 - Long.numberOfLeadingZeros(value | 1);
        for (int shift = highestBit / 6 * 6; shift >= 0; shift -= 6) {
            out.write(FossilDelta.DIGITS.charAt((int) (value >>> shift) & 63));
        }
        out.write(terminator);
    }
}
