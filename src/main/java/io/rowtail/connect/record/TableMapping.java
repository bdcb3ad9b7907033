package io.rowtail.connect.record;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.record.RowLayout.Slot;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.mapping.TypedColumn.Verdict;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.support.Names;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.TypeRules;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** How the rows of one version of a table become Connect data. All that the settings say is looked up once, here. */
final class TableMapping {
    private static final Slot ROWID = new Slot(Names.ROWID, FieldTypes.INT64, false);
    private static final Slot DATABASE = new Slot(Names.DATABASE, FieldTypes.TEXT, false);

    /** For each source, how to get its value from a row of one version of the table. */
    private record Readers(Table table, List<Function<Row, Value>> bySlot) {}

    final Table table;
    /** See {@link ColumnTypes#version}. */
    final Object version;

    final String topic;
    /** For rows without a misfit. */
    final RowSchemas usual;

    private final NamedDatabase database;
    private final RecordScope scope;
    private final Misfits misfits;
    private final String schemaName;
    private final List<TypedColumn> sources;
    private final int[] learners;
    private final List<Slot> slots = new ArrayList<>();
    private final List<Integer> deltaSlots = new ArrayList<>();
    private final List<Integer> key;
    private final SourceTypes sourceTypes;
    private final boolean nullKeyNeedsRowid;
    private final Readers readers;
    private Readers formerReaders;

    /** @param sources the columns, in declared order */
    TableMapping(
            Table table,
            Object version,
            List<TypedColumn> sources,
            NamedDatabase database,
            RecordScope scope,
            Misfits misfits) {
        this.table = table;
        this.version = version;
        this.sources = sources;
        learners = IntStream.range(0, sources.size())
                .filter(i -> sources.get(i).learns())
                .toArray();
        this.database = database;
        this.scope = scope;
        this.misfits = misfits;
        ConnectorConfig config = scope.config();
        topic = config.topics().ofTable(database.topicPrefix(), table.name());
        schemaName = config.topics().schemaName(database.topicPrefix(), table.name());

        List<Column> columns = table.columns();
        List<Column> keyColumns = scope.selection().key(table);
        key = keyColumns.stream().map(columns::indexOf).toList();
        nullKeyNeedsRowid =
                table.kind() == Table.Kind.ROWID && !scope.selection().hasCustomKey(table);
        List<String> names = config.adjustment(Settings.FIELD_ADJUSTMENT)
                .fieldNames(columns.stream().map(this::fieldName).toList(), reservedNames());
        NamePatterns deltaColumns = config.patterns(Settings.DELTA_COLUMNS);
        for (TypedColumn source : sources) {
            Column column = source.column();
            boolean inKey = keyColumns.contains(column);
            boolean required = inKey && (column.notNull() || column.keyPosition() > 0);
            if (!inKey && deltaColumns.matches(Selection.qualified(table, column))) {
                deltaSlots.add(slots.size());
            }
            slots.add(new Slot(names.get(slots.size()), scope.fields().of(source.type()), !required));
        }
        sourceTypes = new SourceTypes(table, config);
        usual = schemas(slots, key.isEmpty());
        readers = readers(table);
        formerReaders = readers;
    }

    /** Returns whether the row has taught a type something, which ends this mapping's use. */
    @SuppressWarnings("ReferenceEquality") // A choice that learns nothing gives itself.
    boolean learns(Row row, ColumnTypes types) {
        for (int i : learners) {
            TypedColumn source = sources.get(i);
            Value value = readers(row).bySlot.get(i).apply(row);
            if (source.choice().learn(value) != source.choice()) {
                types.learn(table, source, value);
                return true;
            }
        }
        return false;
    }

    RowImage image(Row row) {
        List<@Nullable Object> values = new ArrayList<>(sources.size() + 2);
        Map<Integer, Value> stored = Map.of();
        List<Slot> unusual = null;
        boolean withRowid = key.isEmpty();
        for (int i = 0; i < sources.size(); i++) {
            TypedColumn source = sources.get(i);
            Slot slot = slots.get(i);
            Value value = readers.bySlot.get(i).apply(row);
            Object converted = null;
            if (value instanceof Value.Null) {
                if (!slot.optional()) {
                    misfits.foundNullKey(row, source.column());
                    unusual = with(unusual, i, new Slot(slot.name(), slot.type(), true));
                    withRowid |= nullKeyNeedsRowid;
                }
            } else {
                converted = slot.type().conversion().apply(value);
                Verdict verdict = source.judge(value, converted);
                if (verdict != Verdict.EXACT) {
                    boolean isMisfit = misfits.found(verdict, row, source, value);
                    if (isMisfit && !misfits.areNulled()) {
                        FieldType own = FieldTypes.ofMisfit(value);
                        unusual = with(unusual, i, new Slot(slot.name(), own, slot.optional()));
                        values.add(own.conversion().apply(value));
                        continue;
                    }
                    converted = isMisfit ? null : converted;
                    stored = stored.isEmpty() ? new TreeMap<>() : stored;
                    stored.put(i, value);
                }
            }
            values.add(converted instanceof ColumnType.Inexact inexact ? inexact.value() : converted);
        }
        if (withRowid) {
            values.add(row.rowid().orElseThrow());
        }
        if (database.tagged()) {
            values.add(database.name());
        }
        return new RowImage(unusual == null ? usual : schemas(unusual, withRowid), values, stored, Map.of());
    }

    /**
     * An update's earlier row, in the schema of its later one. That schema is never bent for the earlier row's sake, as
     * a sink would then refuse the very update that repairs a misfit.
     */
    RowImage before(Row row, RowImage after) {
        Readers former = readers(row);
        List<@Nullable Object> values = new ArrayList<>(after.values());
        Map<Integer, Value> stored = new TreeMap<>();
        List<Slot> layout = after.schemas().layout.slots();
        for (int i = 0; i < sources.size(); i++) {
            if (!sources.get(i).request().inKey()) {
                Value value = former.bySlot.get(i).apply(row);
                boolean isNull = value instanceof Value.Null;
                Object converted =
                        isNull ? null : layout.get(i).type().conversion().apply(value);
                if (!isNull && (converted == null || converted instanceof ColumnType.Inexact)) {
                    stored.put(i, value);
                }
                values.set(i, converted instanceof ColumnType.Inexact inexact ? inexact.value() : converted);
            }
        }
        return new RowImage(after.schemas(), values, stored, Map.of());
    }

    /** The key of a row that is not being sent, unless that takes another schema than the usual one. */
    Optional<Struct> key(Row row) {
        // Of the slots that are not set below, the key can only have the database's.
        List<@Nullable Object> values =
                new ArrayList<>(Collections.nCopies(usual.layout.slots().size(), database.name()));
        for (int i : key) {
            Value value = row.get(sources.get(i).column().name());
            Object converted = inKey(i, value).orElse(null);
            if (converted == null
                    && !(value instanceof Value.Null && slots.get(i).optional())) {
                return Optional.empty();
            }
            values.set(i, converted);
        }
        return key.isEmpty() ? Optional.empty() : Optional.of(new RowImage(usual, values, Map.of(), Map.of()).key());
    }

    /** What a key's field holds for a value, unless that is NULL or would be a misfit. */
    Optional<Object> inKey(int slot, Value value) {
        Object converted = value instanceof Value.Null
                ? null
                : slots.get(slot).type().conversion().apply(value);
        return Optional.ofNullable(converted).filter(field -> sources.get(slot).judge(value, field) == Verdict.EXACT);
    }

    /** An update's after image with deltas in it, if any are asked for and pay. Both rows must be of this version. */
    @SuppressWarnings("ReferenceEquality") // Equal layouts share their schemas.
    Optional<RowImage> patch(RowImage before, RowImage after) {
        // Where a misfit comes or goes, the before image is not what the consumer was sent.
        boolean asSent = after.schemas() == usual
                && after.stored().keySet().containsAll(before.stored().keySet());
        return asSent ? Deltas.patch(before, after, deltaSlots, scope) : Optional.empty();
    }

    /** The column behind a slot, unless that is one of Rowtail's own fields. */
    Optional<Column> column(int slot) {
        return slot < sources.size() ? Optional.of(sources.get(slot).column()) : Optional.empty();
    }

    private String fieldName(Column column) {
        return scope.typeSettings()
                .rules()
                .find(table, column)
                .map(TypeRules.Target::field)
                .orElse(column.name());
    }

    private Readers readers(Row row) {
        if (row.table().equals(table)) {
            return readers;
        }
        if (!row.table().equals(formerReaders.table)) {
            formerReaders = readers(row.table());
        }
        return formerReaders;
    }

    /** A column that a version lacks is NULL there. */
    private Readers readers(Table version) {
        List<Function<Row, Value>> bySlot = new ArrayList<>();
        for (TypedColumn source : sources) {
            int index = version.indexOf(source.column().name());
            bySlot.add(index < 0 ? row -> Value.NULL : row -> row.values().get(index));
        }
        return new Readers(version, bySlot);
    }

    private List<Slot> with(@Nullable List<Slot> changed, int index, Slot slot) {
        List<Slot> all = changed == null ? new ArrayList<>(slots) : changed;
        all.set(index, slot);
        return all;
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
        return scope.schemas(
                new RowLayout(schemaName, all, wholeKey, sourceTypes.parameters(withRowid, database.tagged())));
    }
}
