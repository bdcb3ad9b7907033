package io.rowtail.threephase.table;

import static io.rowtail.threephase.table.PhasedTable.SENDING;
import static io.rowtail.threephase.table.PhasedTable.STABLE;

import io.rowtail.diff.MoveMatcher;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.threephase.table.PhasedTable.RowVersion;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Step 2, for one table: compares phase 1 with phase 2, or reads phase 2 as a snapshot. The application touches
 * neither, so the scan takes many short transactions, holds nothing between them, and gives the same changes in the
 * same order each time.
 */
public final class PhaseScan {
    private static final int PAGE_ROWS = 256;
    private static final long PAGE_BYTES = 2 << 20;

    private enum Pass {
        /** Notes the deletes and inserts, and finds no change. */
        NOTE_MOVES,
        MATCH_MOVES,
        DELETES,
        WRITES,
        SNAPSHOT
    }

    /** The index counts the rows looked at and not the changes found, so a change of columns does not shift it */
    public record Found(long index, RowChange change) {}

    private final SourceDatabase source;
    private final PhasedTable table;
    private final Runnable guard;
    private final Predicate<RowChange> split;
    private final Queue<Pass> passes;
    private final long firstIndex;
    private final MoveMatcher<List<Value>> moves = new MoveMatcher<>();
    /** Leads from a moved row's old key to its new one, and back. */
    private final Map<List<Value>, List<Value>> otherKeys = new HashMap<>();

    private @Nullable List<Value> lastKey;
    private long index;

    private PhaseScan(
            SourceDatabase source,
            PhasedTable table,
            Runnable guard,
            Predicate<RowChange> split,
            long firstIndex,
            Pass... passes) {
        this.source = source;
        this.table = table;
        this.guard = guard;
        this.split = split;
        this.firstIndex = firstIndex;
        this.passes = new ArrayDeque<>(List.of(passes));
    }

    /**
     * The deletes, and then the other changes.
     *
     * @param guard runs inside each transaction, and throws if someone else has moved the phases on
     */
    public static PhaseScan changes(SourceDatabase source, PhasedTable table, Runnable guard) {
        return new PhaseScan(source, table, guard, update -> false, 0, Pass.DELETES, Pass.WRITES);
    }

    /**
     * The same, and a row that has moved to another key has its {@link RowChange#counterpart}.
     *
     * @param split which updates to give as a delete and an insert
     */
    public static PhaseScan changesWithMoves(
            SourceDatabase source, PhasedTable table, Runnable guard, Predicate<RowChange> split) {
        return new PhaseScan(
                source, table, guard, split, 0, Pass.NOTE_MOVES, Pass.MATCH_MOVES, Pass.DELETES, Pass.WRITES);
    }

    public static PhaseScan snapshot(SourceDatabase source, PhasedTable table, Runnable guard, long firstIndex) {
        return new PhaseScan(source, table, guard, update -> false, firstIndex, Pass.SNAPSHOT);
    }

    public boolean done() {
        return passes.isEmpty();
    }

    /** The changes among the next rows, which may be none. */
    public List<Found> next() {
        Pass pass = passes.element();
        if (pass != Pass.MATCH_MOVES) {
            return read(current -> page(current, pass));
        }
        moves.match(key -> readRow(key, STABLE), key -> readRow(key, SENDING)).forEach((was, now) -> {
            otherKeys.put(was, now);
            otherKeys.put(now, was);
        });
        endPass();
        return List.of();
    }

    private Optional<Row> readRow(List<Value> key, int phase) {
        return read(current -> Optional.ofNullable(current.row(key, phase)));
    }

    private <T> T read(Function<PhasedTable, T> work) {
        return source.database().read(() -> {
            guard.run();
            PhasedTable current = source.catalog().tables().get(table.table().name());
            if (current == null || !current.table().equals(table.table())) {
                throw new ConflictException("Table %s was altered while it was being read."
                        .formatted(table.table().name()));
            }
            return work.apply(current);
        });
    }

    private List<Found> page(PhasedTable current, Pass pass) {
        if (pass == Pass.NOTE_MOVES && (moves.hasTooMany() || (lastKey == null && !current.sendsDeletes()))) {
            endPass();
            return List.of();
        }
        List<RowVersion> versions = current.versions(pass == Pass.SNAPSHOT ? STABLE : SENDING, lastKey, PAGE_ROWS);
        List<Found> found = new ArrayList<>();
        long bytes = 0;
        for (RowVersion version : versions) {
            if (pass == Pass.NOTE_MOVES) {
                Row before = table.row(version.key(), STABLE);
                if (version.deleted() == (before != null)) {
                    moves.add(version.key(), version.deleted());
                }
                bytes += size(before);
            } else {
                RowChange change = index < firstIndex ? null : compare(pass, version);
                if (change != null) {
                    found.add(new Found(index, change));
                    bytes += size(change.before()) + size(change.after()) + size(change.counterpart());
                }
                index++;
            }
            lastKey = version.key();
            if (bytes >= PAGE_BYTES) {
                return found;
            }
        }
        if (versions.size() < PAGE_ROWS) {
            endPass();
        }
        return found;
    }

    private void endPass() {
        passes.remove();
        lastKey = null;
    }

    private @Nullable RowChange compare(Pass pass, RowVersion version) {
        Row before = table.row(version.key(), STABLE);
        if (pass == Pass.SNAPSHOT) {
            return before == null ? null : new RowChange(null, before);
        }
        Row after = pass == Pass.DELETES && before == null ? null : table.row(version.key(), SENDING);
        // Keys can be equal to SQLite and yet differ, as 'A' and 'a' or 1 and 1.0 do. That is a change of key.
        if (before != null
                && after != null
                && table.keyOf(before).equals(version.key())
                && !split.test(new RowChange(before, after))) {
            return pass == Pass.DELETES || before.equals(after) ? null : new RowChange(before, after);
        }
        List<Value> other = otherKeys.get(version.key());
        if (pass == Pass.DELETES) {
            return before == null
                    ? null
                    : new RowChange(before, null, other == null ? after : table.row(other, SENDING));
        }
        return after == null ? null : new RowChange(null, after, other == null ? before : table.row(other, STABLE));
    }

    private static long size(@Nullable Row row) {
        return row == null ? 0 : row.values().stream().mapToLong(Value::size).sum();
    }
}
