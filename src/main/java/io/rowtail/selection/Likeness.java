package io.rowtail.selection;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How a sample of one table's rows compares with another table, the source. A column agrees with a column of the source
 * if rows with the same key have the same value in both. Where keys do not match, single values can still be found.
 */
final class Likeness {
    /** How much information two unrelated tables are not expected to share: five letters, or a six-digit number. */
    static final int TELLING_BITS = 20;

    /** A value in more rows than this is a status or the like, however long it is. */
    private static final int MAX_RARE_ROWS = 2;

    private static final int COMMON_BITS = 3;
    private static final double AGREEING_SHARE = 0.9;

    final TableHistory source;

    private final List<long[]> sample;
    private final int[] key;
    /** For each row of the sample, the source's versions of it. */
    private final List<List<long[]>> partners = new ArrayList<>();
    /** For each value of the sample that the source has, in how many rows of each column. */
    private final Map<Long, int[]> occurrences = new HashMap<>();

    private final int[] tellingValues;
    private int rowsRead;

    /** @param whole whether to go on looking for single values once each row has found its partner */
    Likeness(TableHistory table, List<long[]> sample, TableRows rows, boolean whole) {
        this.sample = sample;
        source = rows.history();
        tellingValues = new int[source.columns().size()];
        int[] sourceKey = source.key();
        // CREATE TABLE ... AS SELECT keeps the key's columns, but not the key.
        int[] namesakes = Arrays.stream(sourceKey)
                .map(i -> i < tellingValues.length
                        ? table.indexOf(source.columns().get(i).name())
                        : -1)
                .toArray();
        key = Arrays.stream(namesakes).allMatch(i -> i >= 0) ? namesakes : table.key();
        Map<Long, List<long[]>> byKey = new HashMap<>();
        sample.forEach(row ->
                partners.add(byKey.computeIfAbsent(Fingerprints.combine(row, key), unused -> new ArrayList<>())));
        Set<Long> wanted = sample.stream().flatMapToLong(Arrays::stream).boxed().collect(toSet());
        int[] unpaired = {byKey.size()};
        if (!sample.isEmpty()) {
            rows.scanner().accept(row -> {
                count(row, wanted);
                List<long[]> found = byKey.get(Fingerprints.combine(row, sourceKey));
                if (found != null && found.add(row) && found.size() == 1) {
                    unpaired[0]--;
                }
                return whole || unpaired[0] > 0;
            });
        }
    }

    private void count(long[] row, Set<Long> wanted) {
        rowsRead++;
        for (int i = 0; i < tellingValues.length; i++) {
            if (Fingerprints.bits(row[i]) >= TELLING_BITS) {
                tellingValues[i]++;
            }
            if (wanted.contains(row[i])) {
                occurrences.computeIfAbsent(row[i], unused -> new int[tellingValues.length])[i]++;
            }
        }
    }

    int rowsRead() {
        return rowsRead;
    }

    boolean pairsBy(int column) {
        return Arrays.stream(key).anyMatch(i -> i == column);
    }

    /** Whether nearly all of the column's values that can be compared are the source's. A copy may be unfinished. */
    boolean agrees(int column, int sourceColumn) {
        int equal = compared(column, sourceColumn, true).size();
        int unequal = compared(column, sourceColumn, false).size();
        return equal > 0 && equal >= AGREEING_SHARE * (equal + unequal);
    }

    /** Whether most of the rows in which either has a value have different ones. */
    boolean differs(int column, int sourceColumn) {
        int balance = 0;
        for (int i = 0; i < sample.size(); i++) {
            long value = sample.get(i)[column];
            if (partners.get(i).stream().anyMatch(partner -> partner[sourceColumn] == value)) {
                balance -= value == Fingerprints.NULL ? 0 : 1;
            } else if (!partners.get(i).isEmpty()) {
                balance++;
            }
        }
        return balance > 0;
    }

    /** About how many bits of coincidence it would take for the two to agree as they do; 0 if they do not. */
    int evidence(int column, int sourceColumn) {
        if (pairsBy(column) || !agrees(column, sourceColumn)) {
            return 0;
        }
        Map<Long, Long> counts = compared(column, sourceColumn, true).stream()
                .filter(row -> row[column] != row[key[0]])
                .map(row -> row[column])
                .collect(groupingBy(identity(), counting()));
        long bits = counts.isEmpty() ? 0 : -Collections.max(counts.values());
        for (Map.Entry<Long, Long> value : counts.entrySet()) {
            bits += value.getValue() + bits(value.getKey(), sourceColumn);
        }
        return (int) bits;
    }

    /** The column's telling values that the source's column has, in any row. */
    Set<Long> shared(int column, int sourceColumn) {
        return telling(column).stream()
                .filter(value -> occurrences(value, sourceColumn) > 0)
                .collect(toSet());
    }

    /** Whether these shared values are too many to be chance: half of either column's, or a long one in the first row. */
    boolean suffice(Set<Long> shared, int column, int sourceColumn) {
        long first = sample.get(0)[column];
        return shared.stream().mapToInt(value -> bits(value, sourceColumn)).sum() >= 3 * COMMON_BITS
                && (2 * shared.size() >= Math.min(telling(column).size(), tellingValues[sourceColumn])
                        || (shared.contains(first) && bits(first, sourceColumn) >= 2 * TELLING_BITS));
    }

    Set<Long> telling(int column) {
        return sample.stream()
                .map(row -> row[column])
                .filter(value -> Fingerprints.bits(value) >= TELLING_BITS)
                .collect(toSet());
    }

    private int bits(long value, int sourceColumn) {
        int bits = Fingerprints.bits(value);
        return occurrences(value, sourceColumn) > MAX_RARE_ROWS ? Math.min(bits, COMMON_BITS) : bits;
    }

    private int occurrences(long value, int sourceColumn) {
        int[] counts = occurrences.get(value);
        return counts == null ? 0 : counts[sourceColumn];
    }

    /** The rows with a partner and a value in the column, which either is or is not the partner's. */
    private List<long[]> compared(int column, int sourceColumn, boolean equal) {
        List<long[]> rows = new ArrayList<>();
        for (int i = 0; i < sample.size(); i++) {
            long value = sample.get(i)[column];
            if (value != Fingerprints.NULL
                    && !partners.get(i).isEmpty()
                    && equal == partners.get(i).stream().anyMatch(partner -> partner[sourceColumn] == value)) {
                rows.add(sample.get(i));
            }
        }
        return rows;
    }
}
