package io.rowtail.diff;

import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.PageSource;
import io.rowtail.format.TreeWalk;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Catalog.Entry;
import io.rowtail.schema.LayoutCache;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows a database from version to version, and yields the changes between each and the next. The cost of a step
 * depends on the pages that changed, not on the size of the database.
 *
 * <p>Run {@link #index} once, and finish each {@link #next} before the following one. Not thread-safe.
 */
public final class Differ {
    final DiffScope scope;
    final SpillSpace spill;
    final CapturedTables captured;
    private final LayoutCache layouts;

    private PageIndex index = new PageIndex();

    /** The tables whose pages the index has, by root. Null until it is complete. */
    private @Nullable Map<Integer, Entry> indexed;

    private boolean isIndexed;
    private Image image;
    private @Nullable VersionDiff latest;

    /** The page index of one version, which another differ can take over. */
    public record Index(PageIndex pages, Set<Integer> roots) {}

    public Differ(PageSource start, DiffScope scope, SpillSpace spill, LayoutCache layouts) {
        this.scope = scope;
        this.spill = spill;
        this.layouts = layouts;
        captured = new CapturedTables(scope.tables(), layouts);
        image = Image.of(start);
        captured.read(image);
    }

    /** The captured tables of the current version, in the order of their ordinals: one list until the schema changes. */
    public List<Entry> tables() {
        return captured.list();
    }

    /** The captured table that has this name in any letter case. */
    public Optional<Entry> find(String name) {
        return tables().stream()
                .filter(table -> Sql.foldCase(table.table().name()).equals(Sql.foldCase(name)))
                .findAny();
    }

    /** All tables of the current version, captured or not: one catalog until the schema is written to. */
    public Catalog catalog() {
        return captured.catalog();
    }

    /** The tables that the latest migration has {@linkplain DiffScope#altersTables altered}, by their new names. */
    public Set<String> altered() {
        return latest == null ? Set.of() : latest.altered;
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
        Differ there = new Differ(version, DiffScope.of(scope.tables()), spill, layouts);
        if (!there.captured.byRoot().keySet().equals(other.roots)) {
            return index();
        }
        index = other.pages;
        there.index = index;
        return new VersionDiff(there, there.image, image.pages(), changed, this::noteIndexed).walks;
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
        VersionDiff diff = new VersionDiff(this, image.with(before), after, changed, this::noteIndexed);
        image = diff.image;
        latest = diff;
        return diff.changes(sink, true);
    }

    /** Yields the row changes of the latest {@link #next} ahead of its own step, which will yield them again. */
    Step preview(ChangeSink sink) {
        return Objects.requireNonNull(latest).changes(sink, false);
    }

    PageIndex pageIndex() {
        return index;
    }
}
