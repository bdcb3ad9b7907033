package io.rowtail.delta;

import org.jspecify.annotations.Nullable;

/** Applies one delta. It reads the segments twice, so that a damaged size is refused before anything is allocated. */
final class Decoder {
    /** SQLite's default limit on one value. */
    private static final int MAX_TARGET_BYTES = 1_000_000_000;

    private static final long MAX_NUMBER = 0xFFFF_FFFFL;

    private final byte[] base;
    private final byte[] delta;
    private int at;

    Decoder(byte[] base, byte[] delta) {
        this.base = base;
        this.delta = delta;
    }

    byte[] decode() {
        long size = number();
        expect('\n');
        if (size > MAX_TARGET_BYTES) {
            throw new DeltaException("its result has %d bytes, and the limit is %d".formatted(size, MAX_TARGET_BYTES));
        }
        int firstSegment = at;
        segments(size, null);
        at = firstSegment;
        byte[] target = new byte[(int) size];
        if (segments(size, target) != FossilDelta.checksum(target)) {
            throw new DeltaException("its result fails the checksum");
        }
        return target;
    }

    /** Checks each segment, copies it if there is a target, and returns the trailer's checksum. */
    private long segments(long size, byte @Nullable [] target) {
        long filled = 0;
        long length = number();
        for (; !accept(';'); length = number()) {
            boolean literal = accept(':');
            byte[] source = literal ? delta : base;
            long offset = literal ? at : copyOffset();
            if (!literal && length == 0) {
                length = Math.max(0, base.length - offset);
            }
            if (offset + length > source.length) {
                throw new DeltaException("a segment ends at byte %d of the %s, which has %d"
                        .formatted(offset + length, literal ? "delta" : "base", source.length));
            }
            if (target != null) {
                System.arraycopy(source, (int) offset, target, (int) filled, (int) length);
            }
            filled += length;
            at += literal ? (int) length : 0;
        }
        if (filled != size) {
            throw new DeltaException("its segments hold %d bytes, and its header says %d".formatted(filled, size));
        }
        if (at != delta.length) {
            throw malformed("the end");
        }
        return length;
    }

    private long copyOffset() {
        expect('@');
        long offset = number();
        expect(',');
        return offset;
    }

    private long number() {
        int start = at;
        long value = 0;
        for (; at < delta.length && value <= MAX_NUMBER; at++) {
            int digit = FossilDelta.DIGITS.indexOf(delta[at]);
            if (digit < 0) {
                break;
            }
            value = value * 64 + digit;
        }
        if (at == start || value > MAX_NUMBER) {
            throw malformed("a 32-bit number");
        }
        return value;
    }

    private boolean accept(char mark) {
        boolean found = at < delta.length && delta[at] == mark;
        at += found ? 1 : 0;
        return found;
    }

    private void expect(char mark) {
        if (!accept(mark)) {
            throw malformed("a separator");
        }
    }

    private DeltaException malformed(String expected) {
        return new DeltaException("expected %s at byte %d".formatted(expected, at));
    }
}
