package io.rowtail.connect.verify;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.rowtail.RowtailException;
import io.rowtail.diff.Sorter;
import io.rowtail.diff.SpillSpace;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every version that a table's rows have had since its snapshot, each as its key and a hash, in a temporary file. The
 * sink's rows go into a second file, and the hashes of both sides are summed in buckets of keys. Only the rows of the
 * buckets whose sums differ are sorted and matched, so the heap does not grow with the table.
 *
 * <p>An entry is the key's length and bytes, the version's number, its hash, and then the key as SQLite stores it if that
 * is different. Sorted as bytes, a key's versions come in order and the sink's rows after them.
 */
final class RowVersions implements AutoCloseable {
    /** The hash of a row that is not there. */
    static final long ABSENT = 0;

    static final Hasher64 HASHER = Hashing.komihash5_0();

    private static final long SNAPSHOT = 0;
    private static final long SINK = -1;
    private static final int ROWS_PER_BUCKET = 16;
    private static final int MAX_BUCKETS = 1 << 20;

    /**
     * A key whose row in the sink is none of the source's versions.
     *
     * @param stored the key as SQLite has it; null if the source has no such row now
     * @param inSink the hash of the sink's row
     * @param changedAt the number of the source's latest version
     */
    @SuppressWarnings("ArrayRecordComponent") // It is only handed over.
    record Mismatch(byte[] key, byte @Nullable [] stored, long inSink, long changedAt) {}

    private final SpillSpace space;
    private final EntryFile source;
    private long rows;
    private long changes;

    RowVersions(SpillSpace space) {
        this.space = space;
        source = new EntryFile(space);
    }

    /** How many the snapshot had. */
    long rows() {
        return rows;
    }

    /** The number of the latest version. */
    long changes() {
        return changes;
    }

    void add(byte[] key, byte[] stored, long hash, boolean inSnapshot) {
        rows += inSnapshot ? 1 : 0;
        source.add(entry(
                key, inSnapshot ? SNAPSHOT : ++changes, hash, Arrays.equals(key, stored) ? 0 : stored.length, stored));
    }

    /**
     * @param sink passes on each of its rows, and returns once this has the versions that those could be
     */
    void compare(Consumer<ObjLongConsumer<byte[]>> sink, Consumer<Mismatch> mismatches) {
        long[] sums = new long[(int) Math.min(MAX_BUCKETS, Long.highestOneBit(rows / ROWS_PER_BUCKET + 1))];
        try (EntryFile copy = new EntryFile(space);
                Sorter sorter = new Sorter(space)) {
            sink.accept((key, hash) -> {
                byte[] entry = entry(key, SINK, hash, 0, key);
                sums[bucket(entry, sums)] -= hash;
                copy.add(entry);
            });
            source.forEach(entry -> sums[bucket(entry, sums)] += number(entry) == SNAPSHOT ? hash(entry) : 0);
            if (LongStream.of(sums).anyMatch(sum -> sum != 0)) {
                Stream.of(source, copy)
                        .forEach(file -> file.forEach(entry -> {
                            if (sums[bucket(entry, sums)] != 0) {
                                sorter.add(entry);
                            }
                        }));
                match(sorter, mismatches);
            }
        }
    }

    private static void match(Sorter sorted, Consumer<Mismatch> mismatches) {
        byte[] entry = sorted.next();
        while (entry != null) {
            byte[] first = entry;
            int keyEnd = keyEnd(first);
            byte[] key = Arrays.copyOfRange(first, Integer.BYTES, keyEnd);
            Set<Long> versions = new HashSet<>(number(first) == SNAPSHOT ? Set.of() : Set.of(ABSENT));
            byte[] latest = null;
            long inSink = ABSENT;
            for (;
                    entry != null && keyEnd(entry) == keyEnd && Arrays.equals(entry, 0, keyEnd, first, 0, keyEnd);
                    entry = sorted.next()) {
                if (number(entry) != SINK) {
                    versions.add(hash(entry));
                    latest = entry;
                } else if (inSink == ABSENT) {
                    inSink = hash(entry);
                } else {
                    throw new RowtailException(
                            "A table of the sink has two rows with one key. Remove one, and give the table a primary key.");
                }
            }
            if (!versions.contains(inSink)) {
                mismatches.accept(new Mismatch(
                        key,
                        latest == null || hash(latest) == ABSENT ? null : stored(latest, key),
                        inSink,
                        latest == null ? SNAPSHOT : number(latest)));
            }
        }
    }

    private static byte[] entry(byte[] key, long number, long hash, int storedLength, byte[] stored) {
        return ByteBuffer.allocate(Integer.BYTES + key.length + 2 * Long.BYTES + storedLength)
                .putInt(key.length)
                .put(key)
                .putLong(number)
                .putLong(hash)
                .put(stored, 0, storedLength)
                .array();
    }

    private static int keyEnd(byte[] entry) {
        return Integer.BYTES + ByteBuffer.wrap(entry).getInt();
    }

    private static long number(byte[] entry) {
        return ByteBuffer.wrap(entry).getLong(keyEnd(entry));
    }

    private static long hash(byte[] entry) {
        return ByteBuffer.wrap(entry).getLong(keyEnd(entry) + Long.BYTES);
    }

    private static byte[] stored(byte[] entry, byte[] key) {
        int start = keyEnd(entry) + 2 * Long.BYTES;
        return start == entry.length ? key : Arrays.copyOfRange(entry, start, entry.length);
    }

    private static int bucket(byte[] entry, long[] sums) {
        return (int) HASHER.hashBytesToLong(entry, 0, keyEnd(entry)) & (sums.length - 1);
    }

    @Override
    public void close() {
        source.close();
    }
}
