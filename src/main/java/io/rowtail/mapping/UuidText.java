package io.rowtail.mapping;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A UUID in its usual spelling: lower case, with hyphens. Each method gives null for anything that is no UUID. */
final class UuidText {
    private static final int BYTES = 16;
    private static final int DIGITS = 32;

    private UuidText() {}

    /** From 32 hex digits, with or without the hyphens, and with or without braces. */
    static @Nullable String of(String text) {
        int start = text.startsWith("{") && text.endsWith("}") ? 1 : 0;
        int length = text.length() - 2 * start;
        boolean hyphens = length == DIGITS + 4;
        if (!hyphens && length != DIGITS) {
            return null;
        }
        long[] halves = new long[2];
        for (int digit = 0, at = start; digit < DIGITS; digit++) {
            if (hyphens && digit >= 8 && digit <= 20 && digit % 4 == 0 && text.charAt(at++) != '-') {
                return null;
            }
            char c = text.charAt(at++);
            if (!HexFormat.isHexDigit(c)) {
                return null;
            }
            halves[digit / 16] = halves[digit / 16] << 4 | HexFormat.fromHexDigit(c);
        }
        return new UUID(halves[0], halves[1]).toString();
    }

    static @Nullable String of(byte[] bytes, boolean littleEndian) {
        if (bytes.length != BYTES) {
            return null;
        }
        ByteBuffer in = ByteBuffer.wrap(bytes).order(littleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        long high = (long) in.getInt() << 32 | (long) in.getChar() << 16 | in.getChar();
        return new UUID(high, in.order(ByteOrder.BIG_ENDIAN).getLong()).toString();
    }
}
