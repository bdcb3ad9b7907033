package io.rowtail.connect.record;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.FieldType;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.record.RowLayout.Slot;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.Names;
import io.rowtail.mapping.PlainType;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How the rows of one version of a table become Connect data. All that the settings say is looked up once, here. */
final class TableMapping {
    private static final Slot ROWID = new Slot(Names.ROWID, FieldType.of(PlainType.INT64), false);
    private static final Slot DATABASE = new Slot(Names.DATABASE, FieldType.of(PlainType.STRING), false);

    /** A column that is sent. */
    private record Source(int index, UnaryOperator<Value> mask) {}

    final Table table;
    final String topic;

    private final NamedDatabase database;
    private final SchemaCache cache;
    private final String schemaName;
    private final List<Source> sources = new ArrayList<>();
    private final List<Slot> slots = new ArrayList<>();
    private final List<Integer> deltaSlots = new ArrayList<>();
    private final List<Integer> key;
    private final boolean nullKeyNeedsRowid;
    private final RowSchemas usual;

    /** @param types of the columns that are sent, in declared order */
    TableMapping(Table table, Map<Column, FieldType> types, NamedDatabase database, RecordScope scope) {
        this.table = table;
        this.database = database;
        ConnectorConfig config = scope.config();
        cache = scope.schemas();
        topic = config.topic(database.topicPrefix(), table);
        schemaName = config.adjustment(Settings.SCHEMA_ADJUSTMENT).schemaName(database.topicPrefix(), table.name());

        List<Column> columns = List.copyOf(types.keySet());
        List<Column> keyColumns = scope.selection().key(table);
        key = keyColumns.stream().map(columns::indexOf).toList();
        nullKeyNeedsRowid =
                table.kind() == Table.Kind.ROWID && !scope.selection().hasCustomKey(table);
        List<String> names = config.adjustment(Settings.FIELD_ADJUSTMENT)
                .fieldNames(columns.stream().map(Column::name).toList(), reservedNames());
        NamePatterns deltaColumns = config.patterns(Settings.DELTA_COLUMNS);
        types.forEach((column, type) -> {
            boolean required = keyColumns.contains(column) && (column.notNull() || column.keyPosition() > 0);
            if (!keyColumns.contains(column) && deltaColumns.matches(Selection.qualified(table, column))) {
                deltaSlots.add(slots.size());
            }
            slots.add(new Slot(names.get(slots.size()), type, !required));
            UnaryOperator<Value> mask =
                    scope.selection().mask(table, column).map(Mask::function).orElse(UnaryOperator.identity());
            sources.add(new Source(table.indexOf(column.name()), mask));
        });
        usual = schemas(slots, key.isEmpty());
    }

    RowImage image(Row row) {
        List<@Nullable Object> values = new ArrayList<>(sources.size() + 2);
        List<Slot> unusual = null;
        boolean withRowid = key.isEmpty();
        int misfits = 0;
        for (int i = 0; i < sources.size(); i++) {
            Source source = sources.get(i);
            Slot slot = slots.get(i);
            Value value = source.mask.apply(row.values().get(source.index));
            boolean isNull = value instanceof Value.Null;
            Object converted = isNull ? null : slot.type().conversion().apply(value);
            if (converted == null && !(isNull && slot.optional())) {
                unusual = unusual == null ? new ArrayList<>(slots) : unusual;
                if (isNull) {
                    unusual.set(i, new Slot(slot.name(), slot.type(), true));
                    withRowid |= nullKeyNeedsRowid;
                } else {
                    unusual.set(i, new Slot(slot.name(), FieldType.of(PlainType.of(value)), slot.optional()));
                    converted = PlainType.unwrap(value);
                    misfits++;
                }
            }
            values.add(converted);
        }
        if (withRowid) {
            values.add(row.rowid().orElseThrow());
        }
        if (database.tagged()) {
            values.add(database.name());
        }
        return new RowImage(unusual == null ? usual : schemas(unusual, withRowid), values, misfits);
    }

    /** An update's after image with deltas in it, if any are asked for and pay. */
    Optional<RowImage> patch(RowImage before, RowImage after) {
        return Deltas.patch(before, after, deltaSlots, cache);
    }

    /** The name of the column behind an image's value. */
    String column(int index) {
        return index < sources.size()
                ? table.columns().get(sources.get(index).index).name()
                : Names.ROWID;
    }

    private Set<String> reservedNames() {
        Set<String> reserved = new HashSet<>();
        if (nullKeyNeedsRowid) {
            reserved.add(Names.ROWID);
        }
        if (database.tagged()) {
            reserved.add(Names.DATABASE);
        }
        return reserved;
    }

    private RowSchemas schemas(List<Slot> columnSlots, boolean withRowid) {
        List<Slot> all = new ArrayList<>(columnSlots);
        List<Integer> wholeKey = new ArrayList<>(key);
        if (withRowid) {
            wholeKey.add(all.size());
            all.add(ROWID);
        }
        if (database.tagged()) {
            wholeKey.add(0, all.size());
            all.add(DATABASE);
        }
        return cache.schemas(new RowLayout(schemaName, all, wholeKey));
    }
}
