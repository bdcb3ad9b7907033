package io.rowtail.testing;

/** Turns a fuzzer's input into damage to a valid file, so that the search starts past its magic numbers. */
public final class Patches {
    private Patches() {}

    /** Each four bytes of input, from {@code start} on, are a 24-bit offset and the byte to put there. */
    public static void apply(byte[] input, int start, byte[] file) {
        for (int at = start; at + 4 <= input.length && file.length > 0; at += 4) {
            int offset = (input[at] & 0xff) << 16 | (input[at + 1] & 0xff) << 8 | (input[at + 2] & 0xff);
            file[offset % file.length] = input[at + 3];
        }
    }
}
