package io.rowtail.selection;

import static java.util.stream.Collectors.toSet;

import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Table;
import io.rowtail.selection.TableHistory.ColumnHistory;
import io.rowtail.selection.TableHistory.ColumnName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Takes out of a stream's changes what the settings exclude or mask, wherever migrations have moved it. A row loses its
 * excluded columns and has its masks applied. A definition becomes that of such rows. It loses the defaults of its
 * masked columns, which are the value of every older row, and then has an empty {@link Table#sql}.
 *
 * <p>What it learns depends only on the settings, the notes and the versions that it is shown, and is saved before a
 * change depends on it. For one stream and one thread.
 */
public final class HidingGuard {
    private static final System.Logger LOG = System.getLogger(HidingGuard.class.getName());

    private final Selection selection;
    private final String database;
    private final Histories histories;
    private final Map<String, TableView> views = new HashMap<>();
    private final Set<String> logged = new HashSet<>();

    // Of the current transaction.
    private final Set<ColumnName> checked = new HashSet<>();
    private final Map<String, TableView> formerViews = new HashMap<>();
    private @Nullable DatabaseVersion before;
    private DatabaseVersion after;

    /**
     * Takes up the notes. If there are none, the tables are what their names say.
     *
     * @param database what to call it in the log
     * @param start the version at which the stream resumes
     */
    public HidingGuard(Selection selection, String database, HidingNotes notes, DatabaseVersion start) {
        this.selection = selection;
        this.database = database;
        histories = new Histories(selection, notes);
        histories.migrate(null, start);
        histories.checkUnseen(start);
        after = start;
    }

    /**
     * Starts a transaction.
     *
     * @param earlier null if that version cannot be read; see {@link #remember}
     * @param migrated whether the schema may have been touched in between, as in any catch-up
     * @throws io.rowtail.RowtailException if it is not clear whether a column has hidden data
     */
    public void begin(@Nullable DatabaseVersion earlier, DatabaseVersion later, boolean migrated) {
        if (migrated) {
            histories.migrate(earlier, later);
            views.clear();
        } else {
            histories.keep();
        }
        formerViews.clear();
        checked.clear();
        before = earlier;
        after = later;
    }

    /** Saves samples of the current version, for a stream that will not be able to read it after a migration. */
    public void remember() {
        histories.remember(after);
    }

    /**
     * What may be sent of a change, if anything.
     *
     * @throws io.rowtail.RowtailException if its key or its table can be neither sent nor left out
     */
    public @Nullable Change show(Change change) {
        if (change instanceof SchemaChange schema) {
            Table was =
                    schema.before() == null ? null : formerView(schema.before()).definition();
            Table now = schema.after() == null ? null : view(schema.after()).definition();
            return was == null && now == null ? null : new SchemaChange(was, now);
        }
        RowChange rows = (RowChange) change;
        learn(rows);
        // An update that changes nothing at all puts a sink right after a migration, and has only the later version.
        if (Objects.equals(rows.before(), rows.after())) {
            Row same = view(rows.table()).show(rows.row());
            return same == null ? null : new RowChange(same, same);
        }
        Row was =
                rows.before() == null ? null : formerView(rows.before().table()).show(rows.before());
        Row now = rows.after() == null ? null : view(rows.after().table()).show(rows.after());
        if (selection.skipsUnchanged() && was != null && now != null && looksTheSame(was, now)) {
            return null;
        }
        return was == null && now == null ? null : new RowChange(was, now, counterpart(rows));
    }

    /** The same. With {@code asSent}, a migration that leaves the sent definition as it was is no change. */
    public @Nullable Change show(Change change, boolean asSent) {
        Change shown = show(change);
        return asSent && shown instanceof SchemaChange schema && Objects.equals(schema.before(), schema.after())
                ? null
                : shown;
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
        Change shown =
                row == null ? null : show(change.after() == null ? new RowChange(null, row) : new RowChange(row, null));
        return shown instanceof RowChange other ? other.row() : null;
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

    /** Takes note of a change that is not to be sent. */
    public void learn(RowChange change) {
        if (change.after() != null) {
            check(change.after(), before == null ? null : change.before());
        }
        if (change.before() != null && before == null) {
            check(change.before(), null);
        }
    }

    /** What may be sent of some rows of the current version, by what is known so far. */
    public List<Row> show(List<Row> rows) {
        return rows.stream()
                .filter(row -> view(row.table()).sendsRows())
                .map(row -> view(row.table()).show(row))
                .filter(Objects::nonNull)
                .toList();
    }

    /** Whether an error must not give the rowid of this table's rows. */
    public boolean hidesRowid(Table table) {
        return view(table).hidesRowid();
    }

    /** Searches for a column's origin at the first value that it is given in each transaction. */
    private void check(Row row, @Nullable Row previous) {
        TableView view = view(row.table());
        if (view.checked.length == 0) {
            return;
        }
        Set<Integer> filled = new TreeSet<>();
        for (int i : view.checked) {
            Value value = row.values().get(i);
            boolean isKept = previous != null
                    && previous.table().equals(row.table())
                    && value.equals(previous.values().get(i));
            if (!isKept
                    && !value.equals(Value.NULL)
                    && !checked.contains(view.history.columnName(i))
                    && view.history.columns().get(i).isGiven(Fingerprints.of(value))) {
                filled.add(i);
            }
        }
        if (!filled.isEmpty()) {
            histories.fill(row, filled, before, after);
            filled.forEach(i -> checked.add(view.history.columnName(i)));
            views.remove(row.table().name());
        }
    }

    private TableView view(Table table) {
        TableView view = views.get(table.name());
        if (view == null || !view.table.equals(table)) {
            if (table.shadow()) {
                selection.checkOtherName(table, after.tables());
            }
            view = newView(table, histories.all().get(table.name()));
            views.put(table.name(), view);
            log(view.notices);
        }
        return view;
    }

    private TableView formerView(Table table) {
        TableHistory history = histories.former().get(table.name());
        if (history == null) {
            return view(table);
        }
        return formerViews.computeIfAbsent(table.name(), name -> newView(table, withNewNames(history)));
    }

    /** Where only a column's new name is hidden, the migration's before images must not show it under the old one. */
    private TableHistory withNewNames(TableHistory table) {
        List<ColumnHistory> columns = new ArrayList<>(table.columns());
        for (TableHistory now : histories.all().values()) {
            for (int heir = 0; now.exists() && heir < now.columns().size(); heir++) {
                List<ColumnName> origins = now.columns().get(heir).origins();
                ColumnName last = origins.isEmpty() ? null : origins.get(origins.size() - 1);
                int index = last == null || !last.table().equals(table.name()) ? -1 : table.indexOf(last.column());
                if (index >= 0
                        && columns.get(index).keyPosition() == 0
                        && selection.namesAsHidden(now.columnName(heir))) {
                    List<ColumnName> names = new ArrayList<>(columns.get(index).origins());
                    names.add(now.columnName(heir));
                    columns.set(index, columns.get(index).with(names, 0));
                }
            }
        }
        return table.with(table.origins(), table.recent(), columns);
    }

    private TableView newView(Table table, @Nullable TableHistory history) {
        TableHistory known = history != null ? history : TableHistory.of(table, "", 0);
        // A rebuild's table is announced while it is empty, before anything shows it to be a copy.
        Set<Long> hiddenDefaults = histories.all().values().stream()
                .filter(other -> known.recent() && known.resembles(other))
                .flatMap(other -> other.indexes()
                        .filter(i -> new Ancestry(selection, known).wouldHide(other, i))
                        .mapToObj(i -> other.columns().get(i).fallback()))
                .filter(value -> Fingerprints.bits(value) > 1)
                .collect(toSet());
        return new TableView(selection, table, known, hiddenDefaults);
    }
}
