package io.rowtail.capture.decoding;

import io.rowtail.diff.OrderedRows;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Cell;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The keys that a signal names in one table. They are compared with rows as those are sent, so they reveal nothing. */
final class NamedKeys {
    private static final String ROWID = "_rowid_";

    private final Table table;
    private final List<Column> keyColumns;
    private final List<String> columns;
    private final boolean nullNeedsRowid;
    private final Map<List<Value>, Map<String, Value>> named = new LinkedHashMap<>();
    private final Set<List<Value>> found = new HashSet<>();

    /** @param table as it is sent */
    NamedKeys(Table table, Selection selection, List<Map<String, Value>> keys) {
        this.table = table;
        keyColumns = selection.key(table);
        columns = keyColumns.stream().map(Column::name).toList();
        nullNeedsRowid = table.kind() == Table.Kind.ROWID && !selection.hasCustomKey(table);
        for (Map<String, Value> key : keys) {
            named.put(identity(name -> key.getOrDefault(name, Value.NULL), key.getOrDefault(ROWID, Value.NULL)), key);
        }
    }

    /** Whether each has exactly the fields of a record's key. */
    boolean areWhole() {
        return named.entrySet().stream().allMatch(each -> {
            Map<String, Value> key = each.getValue();
            return key.keySet().containsAll(columns)
                    && key.size() == each.getKey().size()
                    && (key.size() == columns.size() || key.get(ROWID) instanceof Value.Int);
        });
    }

    /** The cells that may be named, one at a time and then null. Unless the key is the rowid as stored, that is all. */
    Supplier<@Nullable Cell> candidates(OrderedRows cells, Table stored) {
        if (stored.kind() != Table.Kind.ROWID_KEY || !keyColumns.equals(stored.key())) {
            return cells::next;
        }
        Iterator<Cell> present = named.keySet().stream()
                .map(identity -> identity.get(0) instanceof Value.Text text ? text.value() : "")
                .filter(text -> text.matches("-?\\d{1,19}"))
                .map(text -> new BigInteger(text).longValue())
                .distinct()
                .flatMap(rowid -> cells.find(rowid).stream())
                .iterator();
        return () -> present.hasNext() ? present.next() : null;
    }

    /** Whether the row is named, which then counts as present. */
    boolean find(Row row) {
        List<Value> identity = identity(row::get, new Value.Int(row.rowid().orElse(0)));
        boolean isNamed = named.containsKey(identity);
        if (isNamed) {
            found.add(identity);
        }
        return isNamed;
    }

    /** Passes on a delete for each key that was not found, with the key's number among all. */
    void deleteAbsent(ObjIntConsumer<RowChange> deletes) {
        int number = 0;
        for (Map.Entry<List<Value>, Map<String, Value>> each : named.entrySet()) {
            Map<String, Value> key = each.getValue();
            if (!found.contains(each.getKey())) {
                List<Value> values = table.columns().stream()
                        .map(column -> key.getOrDefault(column.name(), Value.NULL))
                        .toList();
                OptionalLong rowid = key.get(ROWID) instanceof Value.Int given
                        ? OptionalLong.of(given.value())
                        : OptionalLong.empty();
                deletes.accept(new RowChange(new Row(table, rowid, values), null), number);
            }
            number++;
        }
    }

    /** 1, 1.0 and '1' may be one key to a sink, so none of them is deleted while another is present. */
    private List<Value> identity(Function<String, Value> values, Value rowid) {
        List<Value> identity = new ArrayList<>(columns.size() + 1);
        columns.forEach(column -> identity.add(Value.loosely(values.apply(column))));
        if (columns.isEmpty() || (nullNeedsRowid && identity.contains(Value.NULL))) {
            identity.add(rowid);
        }
        return identity;
    }
}
