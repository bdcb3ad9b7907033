package io.rowtail.selection;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnClauses;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What may be sent of one version of a table, under all layers of hiding. */
final class TableView {
    private record Sent(int index, UnaryOperator<Value> mask) {}

    private record Objection(Admission layer, String reason) {}

    final Table table;
    /** See {@link HidingGuard#withheld}. */
    final Map<String, String> withheld = new HashMap<>();
    /** What is hidden although the settings do not name it, for the log. */
    final List<String> notices = new ArrayList<>();
    /** The columns that are sent with a mask. */
    final List<String> masked = new ArrayList<>();

    final RowTests rows;
    final boolean isFiltered;

    private final List<Admission> layers;
    private final List<Sent> sent = new ArrayList<>();
    private final Map<Objection, List<ColumnName>> objections = new LinkedHashMap<>();
    /** Null if no row is sent. */
    private final @Nullable Table ofRows;

    private boolean hidesRowid;
    private @Nullable String refusal;

    TableView(Selection selection, List<Admission> layers, Table table, DatabaseVersion version) {
        this.layers = layers;
        this.table = table;
        isFiltered = !selection.filter(table.name()).equals(RowFilter.NONE);
        rows = new RowTests(
                table,
                selection,
                version.encoding(),
                column -> layers.stream()
                        .filter(layer -> selection.isImposed(layer.layer))
                        .allMatch(layer -> layer.layer.listsAdmit(ColumnName.of(table, column))
                                && objection(layer, column).isEmpty()
                                && mask(layer, column).isEmpty()));
        List<Column> rowColumns = new ArrayList<>();
        List<Column> key = selection.keyColumns(table);
        boolean lacksKey = false;
        for (int index = 0; index < table.columns().size(); index++) {
            Column column = table.columns().get(index);
            boolean isListed = selection.sends(table, column);
            boolean isSent = isListed && isAdmitted(column);
            Optional<Mask> mask = layers.stream()
                    .flatMap(layer -> mask(layer, column).stream())
                    .reduce(Mask::andThen);
            hidesRowid |=
                    (!isSent || mask.isPresent()) && column.keyPosition() > 0 && table.kind() == Table.Kind.ROWID_KEY;
            if (isSent) {
                rowColumns.add(mask.map(any -> asMasked(column, any)).orElse(column));
                mask.ifPresent(any -> masked.add(column.name()));
                sent.add(new Sent(index, mask.map(Mask::function).orElse(value -> value)));
            }
            if (key.contains(column) && !(isSent && mask.stream().allMatch(any -> any.kind() == Mask.Kind.HASH))) {
                lacksKey = true;
                if (isSent || !isListed) {
                    refusal = Selection.hiddenKey(ColumnName.of(table, column));
                }
            }
        }
        boolean isNew = layers.stream().anyMatch(layer -> layer.isNew(table) && layer.layer.hasSecret());
        boolean isCopy = layers.stream()
                .anyMatch(layer ->
                        layer.isExcludedCopy(table.name()) || new FilteredCopies(layer).includes(table.name()));
        // A new table may be part of a rebuild, so it is withheld where another would stop the stream.
        if (refusal != null && isNew) {
            notices.add("%s Until then table %s is not sent.".formatted(refusal, table.name()));
            refusal = null;
        }
        boolean isWithheld = refusal == null && (lacksKey || (sent.isEmpty() && (isNew || isCopy)));
        if (table.shadow() && refusal == null) {
            refusal = selection.otherNameProblem(table, version.tables()).orElse(null);
        }
        boolean isPlain = masked.isEmpty() && sent.size() == table.columns().size();
        ofRows = isWithheld
                ? null
                : isPlain ? table : new Table(table.name(), rowColumns, table.kind(), table.shadow(), "");
        objections.forEach(this::report);
    }

    private boolean isAdmitted(Column column) {
        for (Admission layer : layers) {
            Optional<String> reason = objection(layer, column);
            if (reason.isPresent()) {
                objections
                        .computeIfAbsent(new Objection(layer, reason.get()), same -> new ArrayList<>())
                        .add(ColumnName.of(table, column));
                return false;
            }
        }
        return true;
    }

    private Optional<String> objection(Admission layer, Column column) {
        return new FilteredCopies(layer)
                .objection(table, column)
                .or(() -> layer.objection(table, column))
                .or(() -> inputs(layer, column)
                        .filter(input -> !layer.layer.listsAdmit(ColumnName.of(table, input))
                                || layer.objection(table, input).isPresent())
                        .findAny()
                        .map(input -> "it is computed from a column that is not sent"));
    }

    private Optional<Mask> mask(Admission layer, Column column) {
        return Stream.concat(Stream.of(column), inputs(layer, column))
                .map(input -> ColumnName.of(table, input))
                .flatMap(name -> Stream.concat(layer.layer.mask(name).stream(), layer.inheritedMask(name).stream()))
                .min(Mask.STRONGEST_FIRST);
    }

    /** A generated column is hidden as those are that it is computed from, unless the settings spell it out. */
    private Stream<Column> inputs(Admission layer, Column column) {
        if (!column.generated() || layer.layer.allowsExactly(Selection.qualified(table, column))) {
            return Stream.of();
        }
        Set<String> names = new ColumnClauses(table.sql()).inputsOf(column.name());
        return table.columns().stream().filter(other -> names.contains(Sql.foldCase(other.name())));
    }

    private void report(Objection objection, List<ColumnName> names) {
        Admission layer = objection.layer;
        names.forEach(name -> withheld.put(name.qualified(), layer.layer.allowing(layer.exactPattern(name))));
        notices.add("Withholding %s, as %s.%s If that is safe to send, allow it with %s"
                .formatted(
                        names.stream().map(ColumnName::qualified).collect(joining(", ")),
                        objection.reason,
                        ofRows == null ? " No row of the table is sent." : "",
                        layer.layer.allowing(
                                names.stream().map(layer::exactPattern).collect(joining(",")))));
    }

    /** Whether the rowid is the value of a hidden column. */
    boolean hidesRowid() {
        return hidesRowid;
    }

    /** The definition that its rows have, even if no column is left in it; null if the table is not sent. */
    @Nullable
    Table definition() {
        return ofRows;
    }

    /** Null if the table is not sent. */
    @SuppressWarnings("ReferenceEquality") // The table itself stands for a view that changes nothing.
    @Nullable
    Row show(Row row) {
        if (refusal != null) {
            throw new RowtailException(refusal);
        }
        if (ofRows == null || ofRows == table) {
            return ofRows == null ? null : row;
        }
        Value[] values = new Value[sent.size()];
        for (int i = 0; i < values.length; i++) {
            Sent column = sent.get(i);
            values[i] = column.mask.apply(row.values().get(column.index));
        }
        return new Row(ofRows, hidesRowid ? OptionalLong.empty() : row.rowid(), Arrays.asList(values));
    }

    private static Column asMasked(Column column, Mask mask) {
        String type = mask.kind() == Mask.Kind.TRUNCATION ? column.declaredType() : "TEXT";
        return new Column(column.name(), type, column.notNull(), null, column.keyPosition(), column.generated());
    }
}
