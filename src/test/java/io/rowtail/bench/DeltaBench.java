package io.rowtail.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.delta.Patch;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The size and speed of deltas for a 16-byte edit to a 32 kB value, checksums included, on one thread. */
public final class DeltaBench {
    private static final int VALUE_BYTES = 32_000;
    private static final int EDIT_BYTES = 16;
    private static final int VALUES = Figures.size(1000);
    private static final int WARM_UP_ROUNDS = 20;
    private static final int ROUNDS = 21;

    private DeltaBench() {}

    public static void main(String[] args) {
        System.out.println("value   edit       delta bytes  times smaller  create MB/s  apply MB/s");
        for (boolean text : List.of(false, true)) {
            measure(text, false);
            measure(text, true);
        }
    }

    private static void measure(boolean text, boolean insert) {
        Random random = new Random(1);
        byte[][] bases = new byte[VALUES][];
        byte[][] targets = new byte[VALUES][];
        for (int i = 0; i < VALUES; i++) {
            bases[i] = text ? json(random) : noise(random, VALUE_BYTES);
            int at = random.nextInt(VALUE_BYTES - EDIT_BYTES);
            int growth = insert ? EDIT_BYTES : 0;
            targets[i] = Arrays.copyOf(bases[i], VALUE_BYTES + growth);
            System.arraycopy(bases[i], at, targets[i], at + growth, VALUE_BYTES - at);
            System.arraycopy(noise(random, EDIT_BYTES), 0, targets[i], at, EDIT_BYTES);
        }
        Patch[] patches = new Patch[VALUES];
        double create = megabytesPerSecond(i -> {
            patches[i] = Patch.between(bases[i], targets[i]).orElseThrow();
            return targets[i].length;
        });
        double apply = megabytesPerSecond(i -> patches[i].apply(bases[i]).length);
        double size = Arrays.stream(patches)
                .mapToInt(patch -> patch.delta().length + Integer.BYTES)
                .average()
                .orElseThrow();
        System.out.printf(
                "%-7s %-10s %11.0f %14.0f %12.0f %11.0f%n",
                text ? "JSON" : "random", insert ? "insert" : "overwrite", size, VALUE_BYTES / size, create, apply);
    }

    /** The median over the rounds. The work returns how many bytes it handled. */
    private static double megabytesPerSecond(IntUnaryOperator work) {
        double[] rates = new double[WARM_UP_ROUNDS + ROUNDS];
        for (int round = 0; round < rates.length; round++) {
            long start = System.nanoTime();
            int bytes = IntStream.range(0, VALUES).map(work).sum();
            rates[round] = bytes * 1e3 / (double) (System.nanoTime() - start);
        }
        Arrays.sort(rates, WARM_UP_ROUNDS, rates.length);
        return rates[WARM_UP_ROUNDS + ROUNDS / 2];
    }

    private static byte[] noise(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Repetitive, as documents are: most blocks occur many times. */
    private static byte[] json(Random random) {
        StringBuilder text = new StringBuilder();
        while (text.length() < VALUE_BYTES) {
            text.append("{\"type\":\"paragraph\",\"visible\":true,\"id\":")
                    .append(random.nextInt(100_000))
                    .append("},");
        }
        return text.substring(0, VALUE_BYTES).getBytes(UTF_8);
    }
}
