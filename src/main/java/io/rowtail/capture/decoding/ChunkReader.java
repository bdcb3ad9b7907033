package io.rowtail.capture.decoding;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.SnapshotNotice;
import io.rowtail.capture.stream.SnapshotNotice.Outcome;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.diff.Change;
import io.rowtail.diff.ChangeSink;
import io.rowtail.diff.Differ;
import io.rowtail.diff.OrderedRows;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.diff.Step;
import io.rowtail.diff.Steps;
import io.rowtail.format.Cell;
import io.rowtail.format.Value;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.RowCondition;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Cuts {@link Chunk}s from the differ's current version, and reads them.
 *
 * @param followsRowids whether a pass hears of rows that only change their rowids, as in a VACUUM
 */
record ChunkReader(Differ differ, Selection selection, ShownChanges view, boolean followsRowids) {
    private static final System.Logger LOG = System.getLogger(ChunkReader.class.getName());
    private static final long MAX_BYTES = 4 << 20;

    /** Past it, a notice of one table does not list the others, which would take quadratic room. */
    private static final int MAX_LISTED = 100;

    // The sections of a chunk's transaction.
    private static final int OPENING = 0;
    private static final int ROWS = 1;
    private static final int DELETES = SnapshotSignal.ABSENT_KEYS;
    private static final int CLOSING = 3;

    /** A signal's mistake, which must not stop the stream as a fault of the store does. */
    private static final class InvalidFilterException extends RuntimeException {
        private static final long serialVersionUID = 1;

        InvalidFilterException(RowtailException cause) {
            super(cause.getMessage(), cause);
        }
    }

    /** Applies the queue's signals, and takes its next chunk off it. */
    Chunk cut(SnapshotQueue queue, int maxRows) {
        List<SnapshotNotice> before = new ArrayList<>();
        List<SnapshotNotice> after = new ArrayList<>();
        if (!queue.signals.isEmpty()) {
            List<String> sent = differ.tables().stream()
                    .filter(table -> definition(table) != null)
                    .map(table -> table.table().name())
                    .toList();
            before.addAll(queue.applySignals(sent, this::warn));
        }
        SnapshotQueue.Pass pass = queue.current().orElse(null);
        if (pass == null) {
            return new Chunk(before, null, after);
        }
        String id = pass.signal.id();
        String name = pass.left.get(0);
        List<String> listed = pass.left.size() > MAX_LISTED ? List.of() : List.copyOf(pass.left);
        Consumer<SnapshotNotice> closing = pass.isOwed ? notice -> {} : after::add;
        if (!pass.hasBegun && !pass.isOwed) {
            before.add(SnapshotNotice.of(id, SnapshotNotice.Type.STARTED, pass.left));
        }
        pass.hasBegun = true;
        if (pass.progress == null && !pass.isOwed) {
            before.add(SnapshotNotice.inProgress(id, listed, name));
        }
        Chunk.Rows rows = cut(pass, maxRows, outcome -> {
            long scanned = pass.progress == null ? 0 : pass.progress.rows();
            closing.accept(SnapshotNotice.scanned(id, listed, name, scanned, outcome));
            pass.drop(List.of(name));
        });
        if (pass.left.isEmpty()) {
            queue.passes.remove(pass);
            closing.accept(SnapshotNotice.of(id, SnapshotNotice.Type.COMPLETED, List.of()));
        }
        return new Chunk(before, rows, after);
    }

    private Chunk.@Nullable Rows cut(SnapshotQueue.Pass pass, int maxRows, Consumer<Outcome> endTable) {
        String name = pass.left.get(0);
        SnapshotSignal signal = pass.signal;
        List<Map<String, Value>> keys = signal.data().keys();
        Catalog.Entry table = differ.find(name).orElse(null);
        Table sent = table == null ? null : definition(table);
        if (table == null || sent == null) {
            endTable.accept(Outcome.UNKNOWN_SCHEMA);
            return null;
        }
        if (keys != null) {
            return cutKeys(pass, sent, keys, endTable);
        }
        OrderedRows cells = new OrderedRows(differ.image(), table);
        TableProgress from = pass.progress != null && pass.progress.order().equals(cells.describeOrder())
                ? pass.progress
                : new TableProgress(cells.describeOrder(), null, cells.lastKey(), 0);
        boolean isWhole = signal.data().type().equalsIgnoreCase("blocking")
                || (pass.isOwed && !followsRowids)
                || !table.layout().order().isKnown();
        List<String> filters;
        TableProgress to;
        try {
            filters = blamingFilter(() -> signal.filters(name));
            to = advance(cells, from, isWhole ? -1 : maxRows, filters.isEmpty() ? null : test(filters, table));
        } catch (InvalidFilterException e) {
            warn("Giving up table %s for the signal %s: %s".formatted(name, signal.id(), e.getMessage()));
            endTable.accept(Outcome.SQL_EXCEPTION);
            return null;
        }
        boolean announces = pass.progress == null && !pass.isOwed && filters.isEmpty();
        pass.progress = to;
        if (Objects.equals(to.after(), to.end())) {
            endTable.accept(to.rows() == 0 ? Outcome.EMPTY : Outcome.SUCCEEDED);
        }
        String owedAs = pass.isOwed ? signal.id() : null;
        return new Chunk.Rows(name, owedAs, filters, null, announces, from.after(), to.rows() - from.rows());
    }

    /** They go in one chunk, since only a whole version tells that a key is absent. */
    private Chunk.@Nullable Rows cutKeys(
            SnapshotQueue.Pass pass, Table sent, List<Map<String, Value>> keys, Consumer<Outcome> endTable) {
        String name = pass.left.get(0);
        if (!new NamedKeys(sent, selection, keys).areWhole()) {
            warn("Skipping table %s for the signal %s: give each key exactly the columns of that table's key."
                    .formatted(name, pass.signal.id()));
            endTable.accept(Outcome.SKIPPED);
            return null;
        }
        pass.progress = new TableProgress("", null, null, keys.size());
        endTable.accept(Outcome.SUCCEEDED);
        return new Chunk.Rows(name, null, List.of(), keys, false, null, Long.MAX_VALUE);
    }

    /**
     * Goes over the next chunk's rows. The filter is tried on each, so that it cannot fail once the chunk is decided.
     *
     * @param maxRows negative for all
     */
    private static TableProgress advance(
            OrderedRows cells, TableProgress from, int maxRows, @Nullable Predicate<List<Value>> filter) {
        long count = 0;
        long bytes = 0;
        cells.after(from.after());
        for (Cell cell = cells.next(); cell != null; cell = cells.next()) {
            if (filter != null) {
                boolean unused = filter.test(cells.row(cell).values());
            }
            bytes += cell.size();
            if (++count == maxRows || (maxRows > 0 && bytes >= MAX_BYTES)) {
                List<Value> key = cells.key(cell);
                if (from.end() != null && cells.compare(key, from.end()) < 0) {
                    return new TableProgress(from.order(), key, from.end(), from.rows() + count);
                }
                break;
            }
        }
        return new TableProgress(from.order(), from.end(), from.end(), from.rows() + count);
    }

    Step read(Chunk chunk, ChangeSink sink) {
        Steps steps = new Steps();
        steps.then(() -> send(chunk.before(), OPENING, sink));
        Chunk.Rows rows = chunk.rows();
        if (rows != null) {
            differ.find(rows.table())
                    .ifPresent(table -> read(rows, table, chunk.before().size(), sink, steps));
        }
        steps.then(() -> send(chunk.after(), CLOSING, sink));
        return steps;
    }

    private void read(Chunk.Rows rows, Catalog.Entry table, int notices, ChangeSink sink, Steps steps) {
        Table sent = definition(table);
        if (sent == null) {
            return;
        }
        if (rows.announces()) {
            steps.then(() -> sink.accept(new SchemaChange(null, sent), OPENING, notices));
        }
        OrderedRows cells = new OrderedRows(differ.image(), table).after(rows.after());
        Predicate<List<Value>> filter;
        try {
            filter = test(rows.filters(), table);
        } catch (InvalidFilterException e) {
            warn("Leaving out rows of %s, as more is hidden than when they were asked for: %s"
                    .formatted(rows.table(), e.getMessage()));
            return;
        }
        NamedKeys keys = rows.keys() == null ? null : new NamedKeys(sent, selection, rows.keys());
        Supplier<@Nullable Cell> next = keys == null ? cells::next : keys.candidates(cells, table.table());
        long[] read = {0};
        steps.add(() -> {
            long index = read[0]++;
            Cell cell = index < rows.count() ? next.get() : null;
            if (cell == null) {
                return false;
            }
            Row row = cells.row(cell);
            Change change = rows.owed() != null
                    ? view.showDifference(row)
                    : filter.test(row.values()) ? view.show(new RowChange(null, row)) : null;
            if (change instanceof RowChange shown && (keys == null || keys.find(shown.row()))) {
                sink.accept(shown, ROWS, index);
            }
            return true;
        });
        if (keys != null && keys.areWhole()) {
            steps.then(() -> keys.deleteAbsent((delete, index) -> sink.accept(delete, DELETES, index)));
        }
    }

    private static void send(List<SnapshotNotice> notices, int section, ChangeSink sink) {
        for (int i = 0; i < notices.size(); i++) {
            sink.accept(notices.get(i).asChange(), section, i);
        }
    }

    private Predicate<List<Value>> test(List<String> filters, Catalog.Entry table) {
        Predicate<List<Value>> all = blamingFilter(() -> filters.stream()
                .map(filter -> view.condition(RowCondition.parse(filter), table.table()))
                .reduce(values -> true, Predicate::and));
        return values -> filters.isEmpty() || blamingFilter(() -> all.test(values));
    }

    private static <T> T blamingFilter(Supplier<T> work) {
        try {
            return work.get();
        } catch (RowtailException e) {
            throw new InvalidFilterException(e);
        }
    }

    /** Null if no row of the table is sent. */
    private @Nullable Table definition(Catalog.Entry table) {
        return view.show(new SchemaChange(null, table.table())) instanceof SchemaChange shown ? shown.after() : null;
    }

    private void warn(String problem) {
        LOG.log(System.Logger.Level.WARNING, () -> differ.image().pages().name() + ": " + problem);
    }
}
