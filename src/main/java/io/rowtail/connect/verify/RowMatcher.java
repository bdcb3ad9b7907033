package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.diff.Sorter;
import io.rowtail.selection.Selection;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys whose row in the sink is none of the source's versions. The hashes of both sides are summed in buckets of
 * keys. Only the rows of the buckets whose sums differ are sorted and matched, so the heap does not grow with the table.
 */
final class RowMatcher {
    private static final int ROWS_PER_BUCKET = 16;
    private static final int MAX_BUCKETS = 1 << 20;

    /**
     * @param stored the key as SQLite has it; null if the source has no such row now
     * @param inSink the hash of the sink's row
     * @param changedAt the number of the source's latest version
     */
    @SuppressWarnings("ArrayRecordComponent") // It is only handed over.
    record Mismatch(byte[] key, byte @Nullable [] stored, long inSink, long changedAt) {}

    private RowMatcher() {}

    /** @param table its name, for an error */
    static void match(String table, RowFile source, RowFile sink, Consumer<Mismatch> mismatches) {
        if (source.sum() == sink.sum()) {
            return;
        }
        long rows = Math.max(source.rows(), sink.rows());
        long[] sums = new long[(int) Math.min(MAX_BUCKETS, Long.highestOneBit(rows / ROWS_PER_BUCKET + 1))];
        int mask = sums.length - 1;
        source.forEach(row -> sums[row.keyHash() & mask] += row.number() == RowFile.SNAPSHOT ? row.hash() : 0);
        sink.forEach(row -> sums[row.keyHash() & mask] -= row.hash());
        try (Sorter sorter = new Sorter(source.space)) {
            for (RowFile side : List.of(source, sink)) {
                side.forEach(row -> {
                    if (sums[row.keyHash() & mask] != 0) {
                        sorter.add(row.copy());
                    }
                });
            }
            match(table, sorter, mismatches);
        }
    }

    private static void match(String table, Sorter sorted, Consumer<Mismatch> mismatches) {
        RowFile.Entry row = next(sorted);
        while (row != null) {
            byte[] key = row.key();
            Set<Long> versions = new HashSet<>();
            if (row.number() != RowFile.SNAPSHOT) {
                versions.add(RowFile.ABSENT);
            }
            RowFile.Entry latest = null;
            long inSink = RowFile.ABSENT;
            for (; row != null && Arrays.equals(row.key(), key); row = next(sorted)) {
                if (row.number() == RowFile.SNAPSHOT && latest != null) {
                    throw new RowtailException(
                            "Two of the source's rows have one key in the sink's table %s, which can keep only one. Choose a unique key with %s."
                                    .formatted(table, Selection.KEY_COLUMNS));
                } else if (row.number() != RowFile.SINK) {
                    versions.add(row.hash());
                    latest = row;
                } else if (inSink == RowFile.ABSENT) {
                    inSink = row.hash();
                } else {
                    throw new RowtailException(
                            "The sink's table %s has two rows with one key. Remove one, and give the table a primary key."
                                    .formatted(table));
                }
            }
            if (!versions.contains(inSink)) {
                mismatches.accept(new Mismatch(
                        key,
                        latest == null || latest.hash() == RowFile.ABSENT ? null : latest.storedKey(),
                        inSink,
                        latest == null ? RowFile.SNAPSHOT : latest.number()));
            }
        }
    }

    private static RowFile.@Nullable Entry next(Sorter sorted) {
        byte[] entry = sorted.next();
        return entry == null ? null : new RowFile.Entry(ByteBuffer.wrap(entry));
    }
}
