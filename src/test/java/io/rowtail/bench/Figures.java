package io.rowtail.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Collects each measure's runs, and prints their median and range. {@code -Druns=N} sets how many there are, and {@code
 * -Dshrink=N} makes each input and each wait so many times smaller.
 */
final class Figures {
    static final int RUNS = Integer.getInteger("runs", 3);
    static final int SHRINK = Integer.getInteger("shrink", 1);

    private final Map<String, List<Double>> runs = new LinkedHashMap<>();

    void add(String measure, double value) {
        runs.computeIfAbsent(measure, absent -> new ArrayList<>()).add(value);
    }

    void print() {
        runs.forEach((measure, values) -> {
            List<String> sorted = values.stream()
                    .sorted()
                    .map(value -> (value >= 100 ? "%,.0f" : "%.2f").formatted(value))
                    .toList();
            System.out.printf(
                    "%-58s %10s   (%s - %s)%n",
                    measure, sorted.get(sorted.size() / 2), sorted.get(0), sorted.get(sorted.size() - 1));
        });
    }

    static int size(int full) {
        return Math.max(1, full / SHRINK);
    }

    static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
