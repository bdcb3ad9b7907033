package io.rowtail.delta;

import java.util.Arrays;

/** The input's first byte says where its base ends. The rest serves once as a delta and once as a target. */
public final class DeltaFuzzer {
    private DeltaFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length == 0) {
            return;
        }
        int split = Math.min(input.length, 1 + (input[0] & 0xff));
        byte[] base = Arrays.copyOfRange(input, 1, split);
        byte[] rest = Arrays.copyOfRange(input, split, input.length);
        roundTrip(base, rest);
        try {
            roundTrip(base, FossilDelta.apply(base, rest));
        } catch (DeltaException expected) {
            // The only way in which a bad delta may fail.
        }
    }

    private static void roundTrip(byte[] base, byte[] target) {
        try {
            if (!Arrays.equals(FossilDelta.apply(base, FossilDelta.create(base, target)), target)) {
                throw new AssertionError("A delta gave the wrong target.");
            }
        } catch (DeltaException e) {
            throw new AssertionError("A fresh delta was refused.", e);
        }
    }
}
