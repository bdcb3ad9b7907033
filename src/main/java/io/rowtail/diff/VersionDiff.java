package io.rowtail.diff;

import io.rowtail.diff.TableDiff.Extent;
import io.rowtail.diff.TreeChange.Side;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.PageSource;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Catalog.Entry;
import io.rowtail.schema.Layout;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One move of a {@link Differ}: which tables two versions differ in, and the work of finding their changes. */
final class VersionDiff {
    /** One table's part in a commit. It lacks an entry on the side where it does not exist or is not captured. */
    private record Touched(
            int section, @Nullable Entry was, @Nullable Entry now, TreeChange tree, Extent extent) {}

    /** The later version. */
    final Image image;

    /** Brings the page index to the later version. It precedes any change, so a corrupt tree yields no part of a commit. */
    final Steps walks = new Steps();

    /** See {@link Differ#altered}. */
    Set<String> altered = Set.of();

    private final Image old;
    private final PageIndex index;
    private final CapturedTables captured;
    private final DiffScope scope;
    private final SpillSpace spill;
    private final List<Touched> touched = new ArrayList<>();

    /**
     * Moves the differ's captured tables to the later version at once.
     *
     * @param onIndexed runs in the very step that changes the page index, since the work may stop after any
     */
    VersionDiff(Differ differ, Image old, PageSource after, PageList changed, Runnable onIndexed) {
        this.old = old;
        index = differ.pageIndex();
        captured = differ.captured;
        scope = differ.scope;
        spill = differ.spill;
        Map<Integer, PageList> dirty = index.markChanged(changed);
        boolean schemaIsDirty = old.pages().pageCount() == 0 || after.pageCount() == 0 || index.has(1, PageIndex.DIRTY);
        image = schemaIsDirty ? Image.of(after) : old.with(after);

        List<TreeChange> trees = new ArrayList<>();
        if (schemaIsDirty && !onlyHeaderDiffers()) {
            trees.add(new TreeChange(index, schemaSide(old), schemaSide(image), false));
            addMigratedTables();
        } else {
            addDirtyTables(dirty);
        }
        touched.sort(Comparator.comparingInt(Touched::section));
        touched.forEach(table -> trees.add(table.tree()));
        trees.forEach(walks::add);
        walks.then(() -> {
            trees.forEach(TreeChange::removeOldPages);
            trees.forEach(TreeChange::addNewPages);
            onIndexed.run();
        });
    }

    Step changes(ChangeSink sink, boolean withDefinitions) {
        Steps steps = new Steps();
        steps.add(walks);
        if (withDefinitions) {
            touched.forEach(table -> addSchemaChange(table, sink, steps));
        }
        addRows(0, new long[1], sink, steps);
        return steps;
    }

    /** Page 1 is in most commits, for the counters in the file's header. */
    private boolean onlyHeaderDiffers() {
        if (old.pages().pageCount() == 0
                || image.pages().pageCount() == 0
                || !image.readsLike(old)
                || index.has(1, PageIndex.DIRTY_BELOW)) {
            return false;
        }
        byte[] was = old.pages().page(1);
        byte[] now = image.pages().page(1);
        return Arrays.equals(was, DatabaseHeader.SIZE, was.length, now, DatabaseHeader.SIZE, now.length);
    }

    private void addDirtyTables(Map<Integer, PageList> dirty) {
        dirty.forEach((root, tops) -> {
            Entry table = captured.byRoot().get(root);
            if (table != null) {
                TreeChange change = new TreeChange(index, side(old, table), side(image, table), true);
                change.startBelowRoot(tops, spill);
                touched.add(new Touched(table.ordinal() + 1, table, table, change, Extent.DIFFERENCES));
            }
        });
    }

    /** A table's section is its place among the stored tables of both versions. */
    private void addMigratedTables() {
        Map<Integer, Entry> wasByRoot = captured.byRoot();
        Catalog former = captured.catalog();
        List<String> wasStored = former.storedNames();
        captured.read(image);
        Map<String, Entry> wasCaptured = affected(wasByRoot, captured.byRoot());
        Map<String, Entry> nowCaptured = affected(captured.byRoot(), wasByRoot);
        if (scope.altersTables() && image.readsLike(old)) {
            altered = Alterations.pair(wasCaptured, former, captured.byRoot());
        }
        List<String> stored = captured.catalog().storedNames();
        List<String> sections = union(wasStored, stored);
        for (String name : union(wasCaptured.keySet(), nowCaptured.keySet())) {
            Entry was = wasCaptured.get(name);
            Entry now = nowCaptured.get(name);
            String storedName = now != null
                    ? stored.get(now.ordinal())
                    : wasStored.get(Objects.requireNonNull(was).ordinal());
            Extent extent = was == null || now == null ? Extent.DIFFERENCES : extent(was.table(), now.table());
            boolean comparable = was != null
                    && now != null
                    && extent == Extent.DIFFERENCES
                    && image.readsLike(old)
                    && (altered.contains(name) || now.layout().keepsRowsOf(was.layout()));
            TreeChange change = new TreeChange(index, side(old, was), side(image, now), comparable);
            touched.add(new Touched(Collections.binarySearch(sections, storedName) + 1, was, now, change, extent));
        }
    }

    /** By {@link #identity}, the tables of one version but for those that the other has with the same pages. */
    @SuppressWarnings("ReferenceEquality") // The catalog keeps an unchanged layout.
    private Map<String, Entry> affected(Map<Integer, Entry> version, Map<Integer, Entry> other) {
        boolean readsAlike = image.readsLike(old);
        Map<String, Entry> affected = new TreeMap<>();
        version.forEach((root, table) -> {
            Entry counterpart = other.get(root);
            if (!readsAlike
                    || counterpart == null
                    || counterpart.layout() != table.layout()
                    || index.has(root, PageIndex.DIRTY)) {
                affected.put(identity(table.table().name()), table);
            }
        });
        return affected;
    }

    private Extent extent(Table was, Table now) {
        Downstream downstream = scope.downstream();
        if (was.equals(now)) {
            return Extent.DIFFERENCES;
        }
        if (downstream != null && downstream.changesKey(was, now)) {
            return Extent.NEW_KEY;
        }
        return (downstream != null && downstream.revivesColumn(was, now))
                        || !scope.filtersAlike().test(was, now)
                ? Extent.ALL_ROWS
                : Extent.DIFFERENCES;
    }

    /** What makes a table of one version the same as one of the next. Downstream, letter case may not matter. */
    private String identity(String name) {
        return scope.downstream() == null ? name : Sql.foldCase(name);
    }

    private static List<String> union(Collection<String> some, Collection<String> others) {
        return Stream.concat(some.stream(), others.stream()).sorted().distinct().toList();
    }

    private static Side side(Image version, @Nullable Entry table) {
        return table == null
                ? new Side(version, 0, true)
                : new Side(version, table.rootPage(), table.layout().hasRowids());
    }

    private static Side schemaSide(Image version) {
        return new Side(version, version.pages().pageCount() == 0 ? 0 : Catalog.ROOT_PAGE, true);
    }

    private static void addSchemaChange(Touched table, ChangeSink sink, Steps steps) {
        Table was = table.was() == null ? null : table.was().table();
        Table now = table.now() == null ? null : table.now().table();
        if (!Objects.equals(was, now)) {
            steps.then(() -> sink.accept(new SchemaChange(was, now), 0, table.section() - 1));
        }
    }

    /** A table's rows can be looked at only once its pages are known, so each table schedules the next. Two
     * share a section, and its count, if a full-text table is dropped and a table takes its content table's name. */
    private void addRows(int from, long[] counted, ChangeSink sink, Steps steps) {
        if (from == touched.size()) {
            return;
        }
        steps.then(() -> {
            Touched table = touched.get(from);
            Layout was = Objects.requireNonNull(table.was() != null ? table.was() : table.now())
                    .layout();
            Layout now = table.now() != null ? table.now().layout() : was;
            long[] count = from > 0 && touched.get(from - 1).section() == table.section() ? counted : new long[1];
            steps.add(new TableDiff(
                    table.tree(),
                    table.now() != null && altered.contains(now.table().name()) ? now : was,
                    now,
                    scope,
                    table.extent(),
                    spill,
                    change -> sink.accept(change, table.section(), count[0]++)));
            addRows(from + 1, count, sink, steps);
        });
    }
}
