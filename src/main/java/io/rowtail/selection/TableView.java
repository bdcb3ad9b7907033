package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.Sql;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.TableHistory.ColumnName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What may be sent of one version of a table, going by its names and its origins. */
final class TableView {
    private record Sent(int index, UnaryOperator<Value> mask) {}

    final Table table;
    final TableHistory history;
    /** The columns whose values are still compared with hidden ones. */
    final int[] checked;
    /** What is hidden although the settings do not name it, for the log. */
    final List<String> notices = new ArrayList<>();

    /** The columns that are sent with a mask. */
    final List<String> masked = new ArrayList<>();

    private final Selection selection;
    private final List<Sent> sent = new ArrayList<>();
    private final Table ofRows;
    private final boolean withheld;
    private boolean hidesRowid;
    private @Nullable String refusal;

    /** @param hiddenDefaults the fingerprints of defaults that are not to be shown in any column */
    TableView(Selection selection, Table table, TableHistory history, Set<Long> hiddenDefaults) {
        this.selection = selection;
        this.table = table;
        this.history = history;
        List<Column> rowColumns = new ArrayList<>();
        List<Column> key = selection.keyColumns(table);
        String keyProblem = null;
        boolean plain = true;
        for (int index = 0; index < table.columns().size(); index++) {
            Column column = table.columns().get(index);
            ColumnName own = new ColumnName(table.name(), column.name());
            int known = history.indexOf(column.name());
            ColumnName strictest = strictest(own, origins(column));
            Optional<Mask> mask = selection.mask(strictest);
            boolean hidden = selection.hides(strictest);
            boolean showsDefault = !hidden
                    && known >= 0
                    && !hiddenDefaults.contains(history.columns().get(known).fallback());
            hidesRowid |= hidden && column.keyPosition() > 0 && table.kind() == Table.Kind.ROWID_KEY;
            plain &= !hidden && (showsDefault || column.defaultSql() == null);
            if (selection.sends(strictest)) {
                boolean becomesText =
                        mask.filter(m -> m.kind() != Mask.Kind.TRUNCATION).isPresent();
                rowColumns.add(
                        showsDefault ? column : withoutDefault(column, becomesText ? "TEXT" : column.declaredType()));
                mask.ifPresent(any -> masked.add(column.name()));
                sent.add(new Sent(index, mask.map(Mask::function).orElse(value -> value)));
            }
            if (!strictest.equals(own)) {
                notices.add(
                        ("Column %s has data of the hidden column %s, and is hidden in the same way. Add it to that "
                                        + "setting to keep it so, or to %s to send it.")
                                .formatted(own.qualified(), strictest.qualified(), Selection.COPY_ALLOW));
            }
            if (key.contains(column) && !selection.tellsApart(strictest)) {
                keyProblem = strictest.equals(own)
                        ? Selection.hiddenKey(own)
                        : ("Column %s is part of the record key, but has data of the hidden column %s. Choose another "
                                        + "key with %s, or leave the table out.")
                                .formatted(own.qualified(), strictest.qualified(), Selection.KEY_COLUMNS);
            }
        }
        ofRows = plain ? table : new Table(table.name(), rowColumns, table.kind(), table.shadow(), "");
        withheld = withhold(keyProblem);
        checked = history.indexes()
                .filter(i -> history.columns().get(i).checksLeft() > 0)
                .toArray();
    }

    /** A table that may be part of a rebuild is held back where another would stop the stream. */
    private boolean withhold(@Nullable String keyProblem) {
        Optional<String> excluded = history.origins().stream()
                .filter(origin -> !selection.captures(origin) && !selection.allowsCopy(table.name()))
                .findFirst();
        if (excluded.isPresent()) {
            String problem = ("Table %s has data of the table %s, which is left out. Leave it out too, or add it to %s "
                            + "to send it.")
                    .formatted(table.name(), excluded.get(), Selection.COPY_ALLOW);
            refusal = selection.asksFor(table.name()) ? problem : null;
            notices.clear();
            notices.add(problem + " Until then it is not sent.");
            return refusal == null;
        }
        if (keyProblem != null
                && !selection.asksFor(table.name())
                && (!history.origins().isEmpty() || (history.recent() && sent.isEmpty()))) {
            notices.clear();
            notices.add(
                    sent.isEmpty()
                            ? "Table %s is not sent, as all its columns are left out.".formatted(table.name())
                            : "%s Until then table %s is not sent.".formatted(keyProblem, table.name()));
            return true;
        }
        refusal = keyProblem;
        return false;
    }

    /** Whether the rowid is the value of a hidden column. */
    boolean hidesRowid() {
        return hidesRowid;
    }

    boolean sendsRows() {
        return !withheld && refusal == null;
    }

    /** The definition that its rows have, even if no column is left in it; null if the table is not sent. */
    @Nullable
    Table definition() {
        return withheld ? null : ofRows;
    }

    /** Null if the table is not sent. */
    @SuppressWarnings("ReferenceEquality") // The table itself stands for a view that changes nothing.
    @Nullable
    Row show(Row row) {
        if (refusal != null) {
            throw new RowtailException(refusal);
        }
        if (withheld || ofRows == table) {
            return withheld ? null : row;
        }
        Value[] values = new Value[sent.size()];
        for (int i = 0; i < values.length; i++) {
            Sent column = sent.get(i);
            values[i] = column.mask.apply(row.values().get(column.index));
        }
        return new Row(ofRows, hidesRowid ? OptionalLong.empty() : row.rowid(), Arrays.asList(values));
    }

    /** The other names that a column's data has had. A generated column has the data of those that it is computed from. */
    private List<ColumnName> origins(Column column) {
        Set<String> inputs = column.generated() ? new ColumnInputs(table.sql()).of(column.name()) : Set.of();
        List<ColumnName> names = new ArrayList<>();
        for (Column other : inputs.isEmpty() ? List.of(column) : table.columns()) {
            boolean isInput = inputs.contains(Sql.foldCase(other.name()));
            int known = history.indexOf(other.name());
            if (isInput) {
                names.add(new ColumnName(table.name(), other.name()));
            }
            if (known >= 0 && (isInput || other.equals(column))) {
                names.addAll(history.columns().get(known).origins());
            }
        }
        return names;
    }

    /** Of the names that a column's data has had, the one that the settings show least of; its own if that will do. */
    private ColumnName strictest(ColumnName own, List<ColumnName> names) {
        if (selection.allowsCopy(own)) {
            return own;
        }
        Stream<ColumnName> origins = names.stream().filter(name -> !selection.isWaived(name, own.table()));
        return Stream.concat(Stream.of(own), origins)
                .min(Comparator.<ColumnName, Boolean>comparing(selection::sends)
                        .thenComparing(
                                name -> selection.imposedMask(name).orElse(null),
                                Comparator.nullsLast(Mask.STRONGEST_FIRST))
                        .thenComparing(
                                name -> selection.mask(name).orElse(null), Comparator.nullsLast(Mask.STRONGEST_FIRST)))
                .filter(name -> selection.sends(own))
                .orElse(own);
    }

    private static Column withoutDefault(Column column, String type) {
        return new Column(column.name(), type, column.notNull(), null, column.keyPosition(), column.generated());
    }
}
