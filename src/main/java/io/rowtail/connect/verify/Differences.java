package io.rowtail.connect.verify;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The rows that one comparison of a table has found to differ. */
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

        TableReport.Keys report(List<String> names) {
            return new TableReport.Keys(
                    count,
                    keys.stream()
                            .limit(SHOWN_KEYS)
                            .map(key -> KeyText.named(key, names))
                            .toList());
        }
    }

    final Kind missing = new Kind();
    final Kind different = new Kind();
    final Kind stray = new Kind();
    /** The missing and the different, by their keys as SQLite stores them. */
    final Kind owed = new Kind();
    /** Rows that are not as in the source, but may be on their way. */
    long unsettled;
    /** A bit for each row that is not as in the source, by its key and what the sink has. */
    final BitSet suspects = new BitSet();

    /**
     * @param settledUpTo the latest version of the source that the sink can be expected to have
     * @param earlier the suspects at the time of that version
     */
    void add(RowVersions.Mismatch row, long settledUpTo, BitSet earlier) {
        int bit = RowVersions.HASHER
                        .hashStream()
                        .putByteArray(row.key())
                        .putLong(row.inSink())
                        .getAsInt()
                & (SUSPECT_BITS - 1);
        suspects.set(bit);
        if (row.changedAt() > settledUpTo || !earlier.get(bit)) {
            unsettled++;
            return;
        }
        byte[] stored = row.stored();
        if (stored == null) {
            stray.add(row.key(), MAX_KEYS);
        } else {
            owed.add(stored, MAX_KEYS);
            (row.inSink() == RowVersions.ABSENT ? missing : different).add(row.key(), SHOWN_KEYS);
        }
    }

    long count() {
        return owed.count + stray.count;
    }

    long mismatches() {
        return count() + unsettled;
    }
}
