package io.rowtail.cli.output;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** A buffer that numbers and hex digits are written straight into. */
final class OutputBuffer {
    private static final int MAX_NUMBER_BYTES = 20;
    private static final VarHandle PAIR = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.BIG_ENDIAN);
    private static final char[] HEX = new char[256];

    static {
        for (int i = 0; i < HEX.length; i++) {
            HEX[i] = (char)
                    (HexFormat.of().toHighHexDigit(i) << 8 | HexFormat.of().toLowHexDigit(i));
        }
    }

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

    /** Blobs are most of the output where there are any, and {@code HexFormat} would go through a string. */
    void putHex(byte[] bytes) throws IOException {
        for (int at = 0; at < bytes.length; ) {
            makeRoom(2);
            int count = Math.min(bytes.length - at, (buffer.length - size) / 2);
            hex(bytes, at, count, buffer, size);
            at += count;
            size += 2 * count;
        }
    }

    private static void hex(byte[] bytes, int from, int count, byte[] out, int to) {
        for (int i = 0; i < count; i++) {
            PAIR.set(out, to + 2 * i, HEX[bytes[from + i] & 0xff]);
        }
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
