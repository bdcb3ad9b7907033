package io.rowtail.cli;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A buffer that numbers and hex digits are written straight into. */
final class OutputBuffer {
    private static final int MAX_NUMBER_BYTES = 20;
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final OutputStream stream;
    private final byte[] buffer = new byte[64 << 10];
    private int size;

    OutputBuffer(OutputStream stream) {
        this.stream = stream;
    }

    void put(char ascii) throws IOException {
        makeRoom(1);
        buffer[size++] = (byte) ascii;
    }

    void put(byte[] bytes) throws IOException {
        makeRoom(bytes.length);
        if (bytes.length > buffer.length) {
            stream.write(bytes);
        } else {
            System.arraycopy(bytes, 0, buffer, size, bytes.length);
            size += bytes.length;
        }
    }

    void putNumber(long number) throws IOException {
        makeRoom(MAX_NUMBER_BYTES);
        size = NumberOutput.outputLong(number, buffer, size);
    }

    /** Four bytes at a time: blobs are most of the output where there are any, and {@code HexFormat} takes one. */
    void putHex(byte[] bytes) throws IOException {
        int at = 0;
        while (bytes.length - at >= Integer.BYTES) {
            makeRoom(Long.BYTES);
            int words = Math.min((bytes.length - at) / Integer.BYTES, (buffer.length - size) / Long.BYTES);
            for (int i = 0; i < words; i++) {
                LONG.set(buffer, size + i * Long.BYTES, hex((int) INT.get(bytes, at + i * Integer.BYTES)));
            }
            at += words * Integer.BYTES;
            size += words * Long.BYTES;
        }
        for (; at < bytes.length; at++) {
            long digits = hex(bytes[at]);
            put((char) (digits >> 8 & 0xff));
            put((char) (digits & 0xff));
        }
    }

    /** Spreads the eight nibbles over eight bytes, and turns them all into digits at once. */
    private static long hex(int word) {
        long nibbles = Integer.toUnsignedLong(word);
        nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffffL;
        nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ffL;
        nibbles = (nibbles | nibbles << 4) & 0x0f0f_0f0f_0f0f_0f0fL;
        long isLetter = (nibbles + 0x0606_0606_0606_0606L) >> 4 & 0x0101_0101_0101_0101L;
        return nibbles + 0x3030_3030_3030_3030L + isLetter * ('a' - '9' - 1);
    }

    private void makeRoom(int bytes) throws IOException {
        if (bytes > buffer.length - size) {
            flush();
        }
    }

    void flush() throws IOException {
        stream.write(buffer, 0, size);
        size = 0;
    }
}
