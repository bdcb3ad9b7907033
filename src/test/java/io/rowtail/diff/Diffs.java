package io.rowtail.diff;

import io.rowtail.schema.LayoutCache;
import io.rowtail.testing.MemoryPages;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a {@link Differ} over files in memory. */
final class Diffs {
    static final SpillSpace SPILL = new SpillSpace(Path.of(System.getProperty("java.io.tmpdir")), 0, new SortBudget());
    static final LayoutCache LAYOUTS = new LayoutCache();
    static final MemoryPages NOTHING = new MemoryPages(new byte[0], 4096);

    private Diffs() {}

    static Differ at(MemoryPages version) {
        Differ differ = new Differ(version, DiffScope.of(table -> !table.shadow()), SPILL, LAYOUTS);
        differ.index().finish();
        return differ;
    }

    static List<RowChange> next(Differ differ, MemoryPages before, MemoryPages after) {
        List<RowChange> changes = new ArrayList<>();
        differ.next(before, after, before.changedIn(after), (change, section, index) -> {
                    if (change instanceof RowChange rowChange) {
                        changes.add(rowChange);
                    }
                })
                .finish();
        return changes;
    }

    static List<RowChange> between(MemoryPages before, MemoryPages after) {
        return next(at(before), before, after);
    }

    static List<RowChange> snapshot(MemoryPages version) {
        List<RowChange> rows = new ArrayList<>();
        Differ differ = new Differ(version, DiffScope.of(table -> !table.shadow()), SPILL, LAYOUTS);
        differ.tables()
                .forEach(table -> new TableScan(
                                differ.image(), table, 0, (change, section, index) -> rows.add((RowChange) change))
                        .finish());
        return rows;
    }
}
