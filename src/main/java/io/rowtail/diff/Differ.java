package io.rowtail.diff;

import io.rowtail.diff.TableDiff.Extent;
import io.rowtail.diff.TreeChange.Side;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.PageSource;
import io.rowtail.format.TreeWalk;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Catalog.Entry;
import io.rowtail.schema.Layout;
import io.rowtail.schema.LayoutCache;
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
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a database from version to version, and yields the changes between each and the next. The cost of a step
 * depends on the pages that changed, not on the size of the database.
 *
 * <p>Run {@link #index} once, and finish each {@link #next} before the following one. Not thread-safe.
 */
public final class Differ {
    private final DiffScope selection;
    private final SpillSpace spill;
    private final LayoutCache layouts;
    private final CapturedTables captured;

    private PageIndex index = new PageIndex();

    /** The tables whose pages the index has, by root. Null until it is complete. */
    private @Nullable Map<Integer, Entry> indexed;

    private boolean isIndexed;
    private Image image;
    private Set<String> altered = Set.of();

    private Step latestWalks = new Steps();
    private List<Touched> latestTouched = List.of();

    /** The page index of one version, which another differ can take over. */
    public static final class Index {
        private final PageIndex pages;
        private final Set<Integer> roots;

        private Index(PageIndex pages, Set<Integer> roots) {
            this.pages = pages;
            this.roots = roots;
        }
    }

    /** One table's part in a commit. It lacks an entry on the side where it does not exist or is not captured. */
    private record Touched(
            int section, @Nullable Entry was, @Nullable Entry now, TreeChange tree, Extent extent) {}

    public Differ(PageSource start, DiffScope selection, SpillSpace spill, LayoutCache layouts) {
        this.selection = selection;
        this.spill = spill;
        this.layouts = layouts;
        captured = new CapturedTables(selection.tables(), layouts);
        image = Image.of(start);
        captured.read(image);
    }

    /** The captured tables of the current version, in the order of their ordinals: one list until the schema changes. */
    public List<Entry> tables() {
        return captured.list();
    }

    /** All tables of the current version, captured or not: one catalog until the schema is written to. */
    public Catalog catalog() {
        return captured.catalog();
    }

    /** The tables that the latest migration has {@linkplain DiffScope#altersTables altered}, by their new names. */
    public Set<String> altered() {
        return altered;
    }

    /** The current version, whose pages can be read for as long as its source allows. */
    public Image image() {
        return image;
    }

    /** The captured table that a page of the current version belongs to. */
    public Optional<Table> tableOf(int page) {
        return Optional.ofNullable(captured.byRoot().get(index.root(page))).map(Entry::table);
    }

    /** Reads the captured tables once, to learn which page belongs where. */
    public Step index() {
        Steps steps = new Steps();
        if (image.pages().pageCount() > 0) {
            steps.add(indexing(Catalog.ROOT_PAGE, true));
        }
        tables().forEach(table ->
                steps.add(indexing(table.rootPage(), table.layout().hasRowids())));
        steps.then(this::noteIndexed);
        return steps;
    }

    /**
     * The same at less cost, if the index of another version has the tables that this differ captures there.
     *
     * @param changed at least the pages of that version that differ in the current one
     */
    public Step index(Index other, PageSource version, PageList changed) {
        Differ there = new Differ(version, DiffScope.of(selection.tables()), spill, layouts);
        if (!there.captured.byRoot().keySet().equals(other.roots)) {
            return index();
        }
        index = other.pages;
        there.index = index;
        Steps steps = new Steps();
        Step unusedRows = there.next(version, image.pages(), changed, (change, section, at) -> {});
        steps.add(there.latestWalks);
        steps.then(this::noteIndexed);
        return steps;
    }

    private void noteIndexed() {
        indexed = captured.byRoot();
        isIndexed = true;
    }

    /** Whether the index is that of the current version, and no longer that of the one before. */
    public boolean isIndexed() {
        return isIndexed;
    }

    /** Null before the first version is indexed. The differ is of no use afterwards. */
    public @Nullable Index keepIndex() {
        return indexed == null ? null : new Index(index, indexed.keySet());
    }

    private Step indexing(int root, boolean rowids) {
        TreeWalk walk = new TreeWalk(image, rowids, this::claim).start(root, root);
        return () -> walk.next() != null;
    }

    private boolean claim(int page, int parent, boolean overflow) {
        if (index.parent(page) != 0) {
            throw TreeWalk.usedTwice(image, page);
        }
        index.put(page, parent, overflow);
        return true;
    }

    /**
     * Moves to the next version. {@link #tables} and {@link #image} are the new ones on return.
     *
     * @param before the current version
     * @param changed at least those of its pages that differ in {@code after}
     */
    public Step next(PageSource before, PageSource after, PageList changed, ChangeSink sink) {
        isIndexed = false;
        Image old = image.with(before);
        Map<Integer, PageList> dirty = index.markChanged(changed);
        boolean schemaIsDirty = before.pageCount() == 0 || after.pageCount() == 0 || index.has(1, PageIndex.DIRTY);
        image = schemaIsDirty ? Image.of(after) : image.with(after);
        altered = Set.of();
        List<TreeChange> trees = new ArrayList<>();
        List<Touched> touched;
        if (schemaIsDirty && !onlyHeaderDiffers(old)) {
            trees.add(new TreeChange(index, schemaSide(old), schemaSide(image), false));
            touched = afterSchemaChange(old);
        } else {
            touched = dirtyTables(old, dirty);
        }
        Steps walks = new Steps();
        for (Touched table : touched) {
            trees.add(table.tree());
        }
        // All trees are walked before the first change leaves, so that a corrupt one yields no part of a commit.
        trees.forEach(walks::add);
        walks.then(() -> {
            trees.forEach(TreeChange::removeOldPages);
            trees.forEach(TreeChange::addNewPages);
            noteIndexed();
        });
        latestWalks = walks;
        latestTouched = touched;
        Steps steps = new Steps();
        steps.add(walks);
        for (Touched table : touched) {
            addSchemaChange(table, sink, steps);
        }
        addRows(touched, 0, new long[1], sink, steps);
        return steps;
    }

    /** Yields the row changes of the latest {@link #next} ahead of its own step, which will yield them again. */
    Step preview(ChangeSink sink) {
        Steps steps = new Steps();
        steps.add(latestWalks);
        addRows(latestTouched, 0, new long[1], sink, steps);
        return steps;
    }

    /** Page 1 is in most commits, for the counters in the file's header. */
    private boolean onlyHeaderDiffers(Image old) {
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

    private List<Touched> dirtyTables(Image old, Map<Integer, PageList> dirty) {
        List<Touched> touched = new ArrayList<>(dirty.size());
        dirty.forEach((root, tops) -> {
            Entry table = captured.byRoot().get(root);
            if (table != null) {
                TreeChange change = new TreeChange(index, side(old, table), side(image, table), true);
                change.startBelowRoot(tops, spill);
                touched.add(new Touched(table.ordinal() + 1, table, table, change, Extent.DIFFERENCES));
            }
        });
        touched.sort(Comparator.comparingInt(Touched::section));
        return touched;
    }

    /** A table's section is its place among the stored tables of both versions. */
    private List<Touched> afterSchemaChange(Image old) {
        Map<Integer, Entry> wasByRoot = captured.byRoot();
        Catalog former = catalog();
        List<String> wasStored = catalog().storedNames();
        captured.read(image);
        Map<String, Entry> wasCaptured = affected(wasByRoot, captured.byRoot(), old);
        Map<String, Entry> nowCaptured = affected(captured.byRoot(), wasByRoot, old);
        if (selection.altersTables() && image.readsLike(old)) {
            altered = Alterations.pair(wasCaptured, former, captured.byRoot());
        }
        List<String> stored = catalog().storedNames();
        List<String> sections = union(wasStored, stored);
        List<Touched> touched = new ArrayList<>();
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
        touched.sort(Comparator.comparingInt(Touched::section));
        return touched;
    }

    /** By {@link #identity}, the tables of one version but for those that the other has with the same pages. */
    @SuppressWarnings("ReferenceEquality") // The catalog keeps an unchanged layout.
    private Map<String, Entry> affected(Map<Integer, Entry> version, Map<Integer, Entry> other, Image old) {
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
        Downstream downstream = selection.downstream();
        if (was.equals(now)) {
            return Extent.DIFFERENCES;
        }
        if (downstream != null && downstream.changesKey(was, now)) {
            return Extent.NEW_KEY;
        }
        return (downstream != null && downstream.revivesColumn(was, now))
                        || !selection.filtersAlike().test(was, now)
                ? Extent.ALL_ROWS
                : Extent.DIFFERENCES;
    }

    /** What makes a table of one version the same as one of the next. Downstream, letter case may not matter. */
    private String identity(String name) {
        return selection.downstream() == null ? name : Sql.foldCase(name);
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
    private void addRows(List<Touched> touched, int from, long[] counted, ChangeSink sink, Steps steps) {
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
                    selection,
                    table.extent(),
                    spill,
                    change -> sink.accept(change, table.section(), count[0]++)));
            addRows(touched, from + 1, count, sink, steps);
        });
    }

    PageIndex pageIndex() {
        return index;
    }
}
