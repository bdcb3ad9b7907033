package io.rowtail.connect.verify;

import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows that one comparison of a table has found to differ. Keys are {@link CellBytes}. */
final class Differences {
    /** How many keys are kept for a repair: of the rows that the source has, and again of the strays. */
    static final int MAX_KEYS = 10_000;

    private static final int SUSPECT_BITS = 1 << 20;
    private static final int SHOWN_KEYS = 10;

    /** Keys of one kind of difference. */
    static final class Kind {
        long count;
        final List<byte[]> keys = new ArrayList<>();

        private void add(byte[] key, int limit) {
            if (count++ < limit) {
                keys.add(key);
            }
        }

        /** @param names of the key's columns; none if keys must not be shown */
        TableReport.Keys report(List<String> names) {
            return new TableReport.Keys(
                    count,
                    keys.stream()
                            .limit(names.isEmpty() ? 0 : SHOWN_KEYS)
                            .map(key -> named(CellBytes.read(key), names))
                            .toList());
        }
    }

    final Kind missing = new Kind();
    final Kind different = new Kind();
    final Kind stray = new Kind();
    /** The missing and the different, by their keys as SQLite stores them. */
    final Kind owed = new Kind();
    /** A bit for each row that is not as in the source, by its key and what the sink has. */
    final BitSet suspects = new BitSet();
    /** With the rows that may be on their way. */
    long mismatches;

    static Map<String, Value> named(List<? extends @Nullable Object> key, List<String> names) {
        Map<String, Value> named = new LinkedHashMap<>();
        key.forEach(cell -> named.put(names.get(named.size()), Cells.value(cell)));
        return named;
    }

    /**
     * @param settledUpTo the latest version of the source that the sink can be expected to have
     * @param earlier the suspects at the time of that version
     */
    void add(RowMatcher.Mismatch row, long settledUpTo, BitSet earlier) {
        int bit = (int) (CellBytes.HASHER.hashBytesToLong(row.key()) ^ row.inSink()) & (SUSPECT_BITS - 1);
        suspects.set(bit);
        mismatches++;
        if (row.changedAt() > settledUpTo || !earlier.get(bit)) {
            return;
        }
        byte[] stored = row.stored();
        if (stored == null) {
            stray.add(row.key(), MAX_KEYS);
        } else {
            owed.add(stored, MAX_KEYS);
            (row.inSink() == RowFile.ABSENT ? missing : different).add(row.key(), SHOWN_KEYS);
        }
    }

    long count() {
        return owed.count + stray.count;
    }
}
