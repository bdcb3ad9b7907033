package io.rowtail.schema;

import io.rowtail.RowtailException;
import io.rowtail.format.Cell;
import io.rowtail.format.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a table's records become its columns' values, as SQLite reads them (file format, sections 2.3 and 2.4). */
public final class Layout {
    /** An update holds two rows, the next change is read ahead, and text can double when it is decoded. */
    public static final long MAX_ROW_BYTES = Runtime.getRuntime().maxMemory() / 16;

    private final Table table;
    private final List<Slot> slots;
    private final int fieldCount;
    private final KeyOrder order;
    private final @Nullable String problem;

    /**
     * Where a column's value comes from.
     *
     * @param field its index in the record, or {@link #ROWID}
     * @param real whether the column has REAL affinity, under which whole numbers are stored as integers
     * @param missing its value in records that were written before the column was added
     */
    record Slot(int field, boolean real, Value missing) {
        static final int ROWID = -1;
    }

    Layout(Table table, List<Slot> slots, int fieldCount, KeyOrder order, @Nullable String problem) {
        this.table = table;
        this.slots = List.copyOf(slots);
        this.fieldCount = fieldCount;
        this.order = order;
        this.problem = problem;
    }

    static Layout unreadable(Definitions.Source source, String problem) {
        Table table = new Table(source.name(), List.of(), Table.Kind.ROWID, source.shadow(), source.sql());
        return new Layout(table, List.of(), 0, KeyOrder.OF_ROWIDS, problem);
    }

    /** This content table's records as its full-text table's rows. See {@link VirtualTable#textColumns}. */
    Layout asFullText(VirtualTable owner, List<String> names) {
        List<Column> columns = names.stream()
                .map(name -> new Column(name, "", false, null, 0, false))
                .toList();
        Table fullText = new Table(owner.name(), columns, Table.Kind.ROWID, true, owner.sql());
        return new Layout(fullText, slots.stream().skip(1).limit(names.size()).toList(), fieldCount, order, null);
    }

    /** Why the table's rows cannot be read, and the remedy. If there is one, nothing is known of its pages either. */
    public Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    public Table table() {
        return table;
    }

    public KeyOrder order() {
        return order;
    }

    public boolean hasRowids() {
        return table.kind() != Table.Kind.WITHOUT_ROWID;
    }

    public static boolean isTooLarge(Cell cell) {
        return cell.size() > MAX_ROW_BYTES;
    }

    /** The row's values, one for each column. */
    public List<Value> read(Cell cell) {
        if (isTooLarge(cell)) {
            throw tooLarge(cell);
        }
        Value[] fields = new Value[fieldCount];
        return values(cell, fields, cell.read(fields));
    }

    /** As {@link #read}, but a row that is too large has NULL for each stored value outside its primary key. */
    public List<Value> readAtLeastKey(Cell cell) {
        if (!isTooLarge(cell)) {
            return read(cell);
        }
        Value[] fields = new Value[fieldCount];
        Arrays.fill(fields, Value.NULL);
        List<Column> key = table.key();
        for (Column column : key) {
            int field = slots.get(table.indexOf(column.name())).field;
            if (field != Slot.ROWID) {
                Value value = cell.readField(field, MAX_ROW_BYTES / key.size());
                if (value == null) {
                    throw tooLarge(cell);
                }
                fields[field] = value;
            }
        }
        return values(cell, fields, fieldCount);
    }

    private List<Value> values(Cell cell, Value[] fields, int present) {
        Value[] values = new Value[slots.size()];
        for (int i = 0; i < values.length; i++) {
            Slot slot = slots.get(i);
            Value value = slot.field == Slot.ROWID
                    ? new Value.Int(cell.rowid())
                    : slot.field < present ? fields[slot.field] : slot.missing;
            values[i] = slot.real && value instanceof Value.Int whole ? new Value.Real((double) whole.value()) : value;
        }
        return Arrays.asList(values);
    }

    /** Whether an untouched record has the same key and values under both layouts, but for added NULLs. */
    public boolean keepsRowsOf(Layout older) {
        if (this == older) {
            return true;
        }
        if (table.kind() != older.table.kind() || slots.size() < older.slots.size()) {
            return false;
        }
        for (int i = 0; i < slots.size(); i++) {
            Column column = table.columns().get(i);
            Slot slot = slots.get(i);
            boolean kept = i < older.slots.size()
                    ? slot.equals(older.slots.get(i))
                            && column.name().equals(older.table.columns().get(i).name())
                            && column.keyPosition()
                                    == older.table.columns().get(i).keyPosition()
                    : slot.field >= older.fieldCount && slot.missing.equals(Value.NULL) && column.keyPosition() == 0;
            if (!kept) {
                return false;
            }
        }
        return true;
    }

    private RowtailException tooLarge(Cell cell) {
        int field = cell.largestField();
        int column = 0;
        while (column < slots.size() - 1 && slots.get(column).field != field) {
            column++;
        }
        return new RowTooLargeException(
                table,
                cell,
                ("has %d bytes, most of them in column %s. The limit is %d, a"
                                + " sixteenth of the Java heap: raise the heap to -Xmx%dm or more, or leave the table out.")
                        .formatted(
                                cell.size(),
                                table.columns().get(column).name(),
                                MAX_ROW_BYTES,
                                ((cell.size() >> 20) + 1) * 18L));
    }
}
