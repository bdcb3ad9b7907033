package io.rowtail.selection;

import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.RowCondition;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes out of a stream's changes what the settings exclude, filter or mask, and what is not approved. A row loses such columns
 * and has its masks applied. A definition becomes that of such rows. It loses the defaults of its masked columns, which
 * are the value of every older row, and then has an empty {@link Table#sql}.
 *
 * <p>What it learns from a migration is in the contract before a change depends on it. For one stream and one thread.
 */
public final class HidingGuard {
    private static final System.Logger LOG = System.getLogger(HidingGuard.class.getName());

    private final Selection selection;
    private final Path database;
    private final String key;
    private final boolean hasFilters;
    private final Set<String> logged = new HashSet<>();
    /** One for each layer of hiding, the outermost first. */
    private List<Admission> layers;

    private DatabaseVersion version;
    private Map<String, TableView> views = new HashMap<>();
    /** Those before the latest migration, for its before images. */
    private Map<String, TableView> formerViews = Map.of();

    private Map<String, String> withheld = Map.of();
    private Map<String, FilterChange> filterChanges = Map.of();

    /**
     * Call {@link Selection#establish} first. A layer that still has no approvals approves the names of this version.
     *
     * @param start the version at which the stream resumes
     */
    public HidingGuard(Selection selection, Path database, DatabaseVersion start) {
        this.selection = selection;
        this.database = database;
        key = ApprovalScope.key(database);
        hasFilters = selection.filtersRows();
        version = start;
        layers = selection.layers().stream()
                .map(layer -> new Admission(
                        layer, new Succession(layer, new Approvals(), key).begin(start.tables(), Set.of())))
                .toList();
        update(succession -> succession.follow(null, start, Map.of()));
    }

    /** The hidden columns of captured tables that a migration to this version removes or moves. */
    public List<ColumnName> displacedBy(DatabaseVersion next) {
        Map<String, Table> successors = Succession.byName(next.tables());
        List<ColumnName> displaced = new ArrayList<>();
        for (Admission layer : layers) {
            Succession succession = new Succession(layer.layer, layer.approvals, key);
            for (Table table : version.tables()) {
                Table successor = successors.get(Sql.foldCase(table.name()));
                if (!table.equals(successor) && selection.captures(table)) {
                    displaced.addAll(succession.displaced(table, successor));
                }
            }
        }
        return displaced.stream().distinct().toList();
    }

    /**
     * Moves to a version with another schema.
     *
     * @param moves for each {@linkplain #displacedBy displaced} column, those into which the migration wrote its values;
     *     empty if the rows cannot be compared
     */
    public void migrate(DatabaseVersion next, Map<ColumnName, Set<ColumnName>> moves) {
        DatabaseVersion former = version;
        if (filtersRows()) {
            next.tables().stream().filter(selection::captures).forEach(table -> checkFilteredColumns(table, next));
        }
        version = next;
        update(succession -> succession.follow(former, next, moves));
    }

    /** After a column is renamed and another is added under its name, a filter still fits but means something else. */
    private void checkFilteredColumns(Table now, DatabaseVersion next) {
        TableView view = views.get(now.name());
        if (view == null
                || view.table.equals(now)
                || !version.identity().apply(view.table).equals(next.identity().apply(now))) {
            return;
        }
        FilterChange change = filterChange(now);
        change.former().stream()
                .filter(old -> old.readsOtherColumn(view.table, now))
                .forEach(change.onBroken());
        if (!change.isBehind() && selection.filter(now.name()).readsOtherColumn(view.table, now)) {
            throw RowTests.stop(
                    now,
                    "Another column has taken the name of one that it reads. If that is meant, put it in parentheses.",
                    false);
        }
    }

    /** Says which tables' filters have changed, by their names in folded case. */
    public void follow(Map<String, FilterChange> changes) {
        filterChanges = changes;
    }

    private boolean filtersRows() {
        return hasFilters || !filterChanges.isEmpty();
    }

    private FilterChange filterChange(Table table) {
        return filterChanges.isEmpty()
                ? FilterChange.NONE
                : filterChanges.getOrDefault(Sql.foldCase(table.name()), FilterChange.NONE);
    }

    /** A contract that has been deleted under a running stream is written again. */
    private void update(Function<Succession, Approvals> edit) {
        layers = layers.stream()
                .map(last -> new Admission(
                        last.layer,
                        last.layer.updateApprovals(
                                known -> edit.apply(new Succession(last.layer, known.orElse(last.approvals), key)))))
                .toList();
        formerViews = views;
        views = new HashMap<>();
        Map<String, String> lines = new TreeMap<>();
        for (Table table : version.tables()) {
            if (selection.captures(table)) {
                lines.putAll(view(table).withheld);
            }
        }
        withheld = Collections.unmodifiableMap(lines);
    }

    /** Each column that is withheld, as {@code table.column}, with the setting that would allow it. */
    public Map<String, String> withheld() {
        return withheld;
    }

    /** Whether rows of the current version have the column, masked or not. */
    public boolean sends(Table table, Column column) {
        Table sent = view(table).definition();
        return sent != null && sent.indexOf(column.name()) >= 0;
    }

    public boolean sendsAsStored(Table table, Column column) {
        return sends(table, column) && !view(table).masked.contains(column.name());
    }

    /**
     * What may be sent of a change, if anything.
     *
     * @throws io.rowtail.RowtailException if its key can be neither sent nor left out, or its row filter fails
     */
    public @Nullable Change show(Change change) {
        if (change instanceof SchemaChange schema) {
            Table was =
                    schema.before() == null ? null : formerView(schema.before()).definition();
            Table now = schema.after() == null ? null : view(schema.after()).definition();
            return was == null && now == null ? null : new SchemaChange(was, now);
        }
        return showColumns(filtersRows() ? filter((RowChange) change) : (RowChange) change);
    }

    /**
     * As {@link #show}, for a reader that takes an update whether it has the row or not, but cannot take an insert of a row
     * that it has. While a filter changes, such an insert gets the row's former key as its before image.
     */
    public @Nullable Change showToMirror(Change change) {
        Change shown = show(change);
        if (change instanceof RowChange rows
                && rows.before() != null
                && shown instanceof RowChange insert
                && insert.before() == null) {
            TableView former = formerView(rows.before().table());
            Row key = former.definition() == null
                    ? null
                    : former.rows.toDelete(rows.before(), filterChange(rows.table()));
            return key == null ? shown : new RowChange(former.show(key), insert.after());
        }
        return shown;
    }

    /** A row that enters its table's filter is an insert, and one that leaves it a delete. */
    private @Nullable RowChange filter(RowChange rows) {
        FilterChange change = filterChange(rows.table());
        Row was = rows.before();
        Row now = isInside(rows.after(), change) ? rows.after() : null;
        if (was != null && formerView(was.table()).definition() != null) {
            RowTests tests = formerView(was.table()).rows;
            if (!tests.isInside(was, change)) {
                was = now == null ? tests.toDelete(was, change) : null;
            } else if (now != null && !tests.wasAlwaysInside(was, change)) {
                was = null;
            }
        }
        return was == null && now == null
                ? null
                : new RowChange(was, now, isInside(rows.counterpart(), change) ? rows.counterpart() : null);
    }

    /** Whether an update is sent as a delete. */
    public boolean leavesFilter(RowChange update) {
        RowChange shown = filtersRows() ? filter(update) : null;
        return shown != null && shown.after() == null;
    }

    private boolean isInside(@Nullable Row row, FilterChange change) {
        TableView view = row == null ? null : formerView(row.table());
        return row != null && view != null && view.definition() != null && view.rows.isInside(row, change);
    }

    /** What to send for a row of the current version, to make up for a change of its table's filter. */
    public @Nullable RowChange showDifference(Row row) {
        FilterChange change = filterChange(row.table());
        TableView view = view(row.table());
        if (view.definition() == null) {
            return null;
        }
        if (view.rows.isInside(row, change)) {
            return view.rows.wasAlwaysInside(row, change) ? null : showColumns(new RowChange(null, row));
        }
        Row gone = view.rows.toDelete(row, change);
        return gone == null ? null : showColumns(new RowChange(gone, null));
    }

    /** A signal's condition on a table's rows. Its author may be any consumer, so it reads only what is sent as stored. */
    public Predicate<List<Value>> condition(RowCondition condition, Table table) {
        return view(table).rows.within(condition, column -> sendsAsStored(table, column));
    }

    private @Nullable RowChange showColumns(@Nullable RowChange rows) {
        if (rows == null) {
            return null;
        }
        Row was =
                rows.before() == null ? null : formerView(rows.before().table()).show(rows.before());
        Row now = rows.after() == null ? null : view(rows.after().table()).show(rows.after());
        // An update that changes nothing at all puts a sink right after a migration.
        if (selection.skipsUnchanged()
                && was != null
                && now != null
                && looksTheSame(was, now)
                && !Objects.equals(rows.before(), rows.after())) {
            return null;
        }
        return was == null && now == null ? null : new RowChange(was, now, counterpart(rows));
    }

    /**
     * What may be sent of the current version's objects.
     *
     * @param captured the tables that the stream reads
     * @param warns whether to log what is left out
     */
    public List<SchemaObject> show(
            List<SchemaObject> objects, List<Table> captured, Set<String> allTables, boolean warns) {
        ObjectGuard guard =
                new ObjectGuard(objects, captured.stream().map(this::view).toList(), allTables);
        List<SchemaObject> shown = guard.shown();
        if (warns) {
            log(guard.notices);
        }
        return shown;
    }

    private void log(List<String> notices) {
        notices.stream()
                .filter(logged::add)
                .forEach(notice -> LOG.log(System.Logger.Level.WARNING, () -> database + ": " + notice));
    }

    private @Nullable Row counterpart(RowChange change) {
        Row row = change.counterpart();
        return row == null ? null : formerView(row.table()).show(row);
    }

    private static boolean looksTheSame(Row was, Row now) {
        if (was.table().equals(now.table())) {
            return was.values().equals(now.values());
        }
        return now.table().columns().stream()
                .map(Column::name)
                .allMatch(
                        name -> was.table().indexOf(name) >= 0 && was.get(name).equals(now.get(name)));
    }

    /** Whether a rowid of this table may be given only with its row, and so not in an error. */
    public boolean hidesRowid(Table table) {
        return formerView(table).hidesRowid() || formerView(table).isFiltered;
    }

    private TableView view(Table table) {
        TableView view = views.get(table.name());
        if (view == null || !view.table.equals(table)) {
            view = new TableView(selection, layers, table, version);
            views.put(table.name(), view);
            log(view.notices);
        }
        return view;
    }

    /** For a definition that the latest migration may have replaced. */
    private TableView formerView(Table table) {
        TableView present = views.get(table.name());
        if (present != null && present.table.equals(table)) {
            return present;
        }
        TableView former = formerViews.get(table.name());
        return former != null && former.table.equals(table) ? former : new TableView(selection, layers, table, version);
    }
}
