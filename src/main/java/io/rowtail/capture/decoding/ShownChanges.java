package io.rowtail.capture.decoding;

import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.diff.Change;
import io.rowtail.diff.ChangeSink;
import io.rowtail.diff.Differ;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.diff.Step;
import io.rowtail.diff.ValueMoves;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.PageSource;
import io.rowtail.format.Value;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Column;
import io.rowtail.schema.RowCondition;
import io.rowtail.schema.RowTooLargeException;
import io.rowtail.schema.Table;
import io.rowtail.selection.DatabaseVersion;
import io.rowtail.selection.HidingGuard;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a reader may see of a differ's changes. It keeps the guard and the schema's objects at the differ's version. */
public final class ShownChanges {
    public final ObjectChanges objects;

    /** Null if nothing is hidden. */
    final @Nullable HidingGuard guard;

    private final Differ differ;
    private final ChangeFilter filter;
    private final UnaryOperator<Change> respell;

    /** @param hasFormerFilters whether rows that were sent under other filters have yet to be made up for */
    public ShownChanges(
            Differ differ,
            ChangeFilter filter,
            Path database,
            boolean hasFormerFilters,
            UnaryOperator<Change> respell) {
        this.differ = differ;
        this.filter = filter;
        this.respell = respell;
        guard = filter.selection().hidesAnything() || hasFormerFilters
                ? new HidingGuard(filter.selection(), database, DatabaseVersion.of(differ.catalog()))
                : null;
        objects = new ObjectChanges(filter.purpose(), guard, differ);
    }

    /**
     * As {@link Differ#next}, but the guard goes through any change of the schema before the first change.
     *
     * @param sink has yet to {@link #show} them
     * @param onceGuarded runs when the guard is at the new version, which may be at once
     */
    public Step next(PageSource before, PageSource after, PageList changed, ChangeSink sink, Runnable onceGuarded) {
        Image old = differ.image().with(before);
        Catalog was = differ.catalog();
        Step changes = differ.next(before, after, changed, sink);
        if (guard == null || was.equals(differ.catalog())) {
            onceGuarded.run();
            return changes;
        }
        DatabaseVersion next = DatabaseVersion.of(differ.catalog());
        return new ValueMoves(guard.displacedBy(next), differ).search(old, was, changes, moves -> {
            guard.migrate(next, moves);
            onceGuarded.run();
        });
    }

    /** Does a little of some work, whose failure then names no hidden rowid. */
    public boolean advance(Step work) {
        try {
            return work.advance();
        } catch (RowTooLargeException e) {
            throw guard != null && guard.hidesRowid(e.table()) ? e.withoutRowid() : e;
        }
    }

    public @Nullable Change show(Change change) {
        if (objects.listsIndexedRows(change.table())) {
            return objects.showIndexedRows(change);
        }
        boolean isMirror = filter.purpose() == ChangeFilter.Purpose.MIRROR;
        Change shown = guard == null ? change : isMirror ? guard.showToMirror(change) : guard.show(change);
        boolean looksUnchanged =
                shown instanceof SchemaChange schema && Objects.equals(schema.before(), schema.after());
        return shown == null || (looksUnchanged && filter.purpose().followsSchema()) ? null : respell.apply(shown);
    }

    /** See {@link HidingGuard#showDifference}. As in any snapshot, skipped operations hold back no row that is there. */
    @Nullable
    Change showDifference(Row row) {
        RowChange shown = guard == null ? null : guard.showDifference(row);
        return shown == null || (shown.after() == null && !filter.changes().test(shown)) ? null : respell.apply(shown);
    }

    /** A condition that reads no more than a consumer may. */
    Predicate<List<Value>> condition(RowCondition condition, Table table) {
        return guard == null ? condition.on(table, differ.image().encoding()) : guard.condition(condition, table);
    }

    Set<String> unhiddenColumns(String name) {
        return differ.find(name).map(Catalog.Entry::table).stream()
                .flatMap(table ->
                        table.columns().stream().filter(column -> guard == null || guard.sendsAsStored(table, column)))
                .map(Column::name)
                .collect(Collectors.toSet());
    }
}
