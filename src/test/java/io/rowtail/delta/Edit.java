package io.rowtail.delta;

import java.io.ByteArrayOutputStream;
import java.util.Random;

/** A random base, and a target made from it by insertions, cuts, overwrites and moves. */
final class Edit {
    final byte[] base;
    final byte[] target;

    Edit(long seed) {
        Random random = new Random(seed);
        // Small alphabets give the repeats and hash collisions that random bytes lack.
        int alphabet = new int[] {1, 2, 26, 256}[random.nextInt(4)];
        base = bytes(random, random.nextInt(1 << random.nextInt(15)), alphabet);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int at = 0;
        for (int pieces = random.nextInt(8); pieces > 0; pieces--) {
            int length = random.nextInt(base.length - at + 1);
            out.write(base, at, length);
            byte[] fresh = bytes(random, random.nextInt(40), alphabet);
            out.writeBytes(fresh);
            at = random.nextBoolean()
                    ? Math.min(base.length, at + length + fresh.length)
                    : random.nextInt(base.length + 1);
        }
        out.write(base, at, random.nextBoolean() ? base.length - at : 0);
        target = out.toByteArray();
    }

    static byte[] bytes(Random random, int length, int alphabet) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) ('a' + random.nextInt(alphabet));
        }
        return bytes;
    }
}
