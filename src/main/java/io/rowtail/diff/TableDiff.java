package io.rowtail.diff;

import static java.util.Objects.requireNonNull;

import io.rowtail.format.Cell;
import io.rowtail.format.Value;
import io.rowtail.schema.Layout;
import io.rowtail.schema.Table;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The row changes on the pages in which two versions of a table differ. It merges the two sides, dropping cells with
 * equal bytes; joins the rest by key where the rowid is not the key; and only then decodes the rows that are left.
 */
final class TableDiff implements Step {
    private final TreeChange tree;
    private final CellReader before;
    private final CellReader after;
    private final Consumer<RowChange> out;
    private final Plan plan;
    private final Extent extent;
    private final @Nullable Downstream downstream;
    private final Table newTable;
    private final boolean recordsAreComparable;
    private final Steps steps = new Steps();

    /** Which rows of a migrated table are reported. */
    enum Extent {
        DIFFERENCES,
        /** Also those that did not change, as updates. */
        ALL_ROWS,
        /** All rows, as deletes and inserts. */
        NEW_KEY
    }

    /** A table that exists on one side only has the same layout on both, and no pages on the other. */
    TableDiff(
            TreeChange tree,
            Layout was,
            Layout now,
            DiffScope scope,
            Extent extent,
            SpillSpace spill,
            Consumer<RowChange> out) {
        this.extent = extent;
        this.tree = tree;
        this.out = out;
        before = new CellReader(tree.before, was);
        after = new CellReader(tree.after, now);
        recordsAreComparable = tree.comparable
                || (now.keepsRowsOf(was) && tree.before.image.encoding().equals(tree.after.image.encoding()));
        Table oldTable = was.table();
        newTable = now.table();
        Downstream downstream = scope.downstream();
        this.downstream = downstream;
        plan = new Plan(
                spill,
                downstream != null && downstream.hasOwnKey(newTable)
                        ? (old, fresh) -> isSplit(before.load(old), after.load(fresh), downstream)
                        : (old, fresh) -> false,
                downstream != null && was == now && !newTable.key().isEmpty() ? new KeyMoves(before, after) : null);
        if (extent == Extent.NEW_KEY && before.cell() != null && after.cell() != null) {
            emitUnderNewKey();
            return;
        }
        boolean byRowid = scope.byRowid() && (was.hasRowids() || now.hasRowids());
        boolean sameKey = was == now
                || (byRowid
                        ? was.hasRowids() == now.hasRowids()
                        : RowKey.names(oldTable).equals(RowKey.names(newTable)));
        if (!sameKey || before.cell() == null || after.cell() == null) {
            steps.add(this::emitUnmatched);
            return;
        }
        if (byRowid || (isKeyedByRowid(oldTable) && isKeyedByRowid(newTable))) {
            steps.add(new Merge());
        } else {
            KeyJoin join = new KeyJoin(spill, plan);
            steps.add(new KeyedMerge(join, new RowKey(oldTable), new RowKey(newTable)));
            steps.add(join);
        }
        steps.add(this::emitPlanned);
    }

    private static boolean isKeyedByRowid(Table table) {
        return table.kind() == Table.Kind.ROWID_KEY || table.key().isEmpty();
    }

    private boolean isSplit(Cell was, Cell now, Downstream downstream) {
        if (isLargeAndUnchanged(was, now)) {
            return false;
        }
        Row old = before.row(was);
        Row fresh = after.row(now);
        return differ(old, fresh) && downstream.movesRow(new RowChange(old, fresh));
    }

    @Override
    public boolean advance() {
        return steps.advance();
    }

    @Override
    public void close() {
        steps.close();
        plan.close();
    }

    /**
     * One row goes ahead of the deletes. A sink that cannot take the new key stops at it, with its rows intact. That row
     * comes again after them, for a sink to which the old and the new key are the same.
     */
    private void emitUnderNewKey() {
        Cell first = requireNonNull(after.cell());
        steps.then(() -> out.accept(new RowChange(null, after.row(first))));
        steps.add(() -> before.cell() != null && emitUnmatched());
        steps.then(() -> {
            Row row = after.row(first);
            after.advance();
            out.accept(new RowChange(row, row));
        });
        steps.add(this::emitUnmatched);
    }

    private boolean emitUnmatched() {
        Cell old = before.cell();
        Cell fresh = after.cell();
        if (old != null) {
            before.advance();
            out.accept(new RowChange(before.row(old), null));
        } else if (fresh != null) {
            after.advance();
            out.accept(new RowChange(null, after.row(fresh)));
        }
        return old != null || fresh != null;
    }

    private boolean emitPlanned() {
        Plan.Item item = plan.next();
        if (item == null) {
            return false;
        }
        Cell was = item.before() == Plan.NONE ? null : before.load(item.before());
        Cell now = item.after() == Plan.NONE ? null : after.load(item.after());
        if (was != null && now != null && was.rowid() != now.rowid() && downstream != null) {
            downstream.renumbered(newTable, was.rowid(), now.rowid());
        }
        if (was != null && now != null && isLargeAndUnchanged(was, now)) {
            return true;
        }
        Row old = was == null ? null : before.row(was);
        Row fresh = now == null ? null : after.row(now);
        if (old == null || fresh == null || extent == Extent.ALL_ROWS || differ(old, fresh)) {
            CellReader otherSide = old == null ? before : after;
            Row counterpart =
                    item.counterpart() == Plan.NONE ? null : otherSide.row(otherSide.load(item.counterpart()));
            out.accept(new RowChange(old, fresh, counterpart));
        }
        return true;
    }

    /** A VACUUM moves every row to other pages, and a row that is too large to decode must not fail for that. */
    private boolean isLargeAndUnchanged(Cell was, Cell now) {
        return Layout.isTooLarge(was) && recordsAreComparable && was.hasRecordOf(now);
    }

    /** A new column counts as NULL before, and a dropped column does not count. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut: comparing by name gives the same answer.
    private static boolean differ(Row old, Row fresh) {
        if (old.table() == fresh.table()) {
            return !old.values().equals(fresh.values());
        }
        for (int i = 0; i < fresh.values().size(); i++) {
            int was = old.table().indexOf(fresh.table().columns().get(i).name(), i);
            if (!fresh.values()
                    .get(i)
                    .equals(was < 0 ? Value.NULL : old.values().get(was))) {
                return true;
            }
        }
        return false;
    }

    private boolean isSame(@Nullable Cell old, @Nullable Cell fresh) {
        return tree.comparable
                && old != null
                && fresh != null
                && old.looksLike(fresh)
                && (old.overflow() == 0 || tree.isKept(old.overflow()));
    }

    /** Moves along both sides together, and plans each cell that the other side lacks. Here the rowid is the key. */
    private class Merge implements Step {
        private static final int CELLS_PER_STEP = 64;

        @Override
        public boolean advance() {
            for (int i = 0; i < CELLS_PER_STEP; i++) {
                Cell old = before.cell();
                Cell fresh = after.cell();
                int order = old == null ? 1 : fresh == null ? -1 : compare(old, fresh);
                if (old != null && order < 0) {
                    onlyOld(old);
                    before.advance();
                } else if (fresh != null && order > 0) {
                    onlyNew(fresh);
                    after.advance();
                } else if (old != null && fresh != null) {
                    if (isSame(old, fresh)) {
                        before.advanceWith(after);
                    } else {
                        both(old, fresh);
                        before.advance();
                        after.advance();
                    }
                } else {
                    return false;
                }
            }
            return true;
        }

        int compare(Cell old, Cell fresh) {
            return Long.compare(old.rowid(), fresh.rowid());
        }

        void onlyOld(Cell old) {
            plan.delete(before.location());
        }

        void onlyNew(Cell fresh) {
            plan.insert(after.location());
        }

        void both(Cell old, Cell fresh) {
            plan.pair(before.location(), after.location());
        }
    }

    /** For any other key. However the sides are lined up, the join puts it right; lining up well only saves work. */
    private final class KeyedMerge extends Merge {
        private final KeyJoin join;
        private final RowKey oldKey;
        private final RowKey newKey;

        KeyedMerge(KeyJoin join, RowKey oldKey, RowKey newKey) {
            this.join = join;
            this.oldKey = oldKey;
            this.newKey = newKey;
        }

        @Override
        int compare(Cell old, Cell fresh) {
            if (tree.before.rowids && tree.after.rowids) {
                return super.compare(old, fresh);
            }
            if (isSame(old, fresh)) {
                return 0;
            }
            return isSame(before.peek(), fresh) ? -1 : isSame(old, after.peek()) ? 1 : 0;
        }

        @Override
        void onlyOld(Cell old) {
            join.addOld(oldKey.of(before.keyRow(old)), before.location());
        }

        @Override
        void onlyNew(Cell fresh) {
            join.addNew(newKey.of(after.keyRow(fresh)), after.location());
        }

        @Override
        void both(Cell old, Cell fresh) {
            byte[] was = oldKey.of(before.keyRow(old));
            byte[] now = newKey.of(after.keyRow(fresh));
            if (Arrays.equals(was, now)) {
                super.both(old, fresh);
            } else {
                join.addOld(was, before.location());
                join.addNew(now, after.location());
            }
        }
    }
}
