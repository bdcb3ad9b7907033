package io.rowtail.agent.protocol;

import com.fasterxml.jackson.core.JsonGenerator;
import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.format.Value;
import io.rowtail.format.ValueJson;
import io.rowtail.schema.Table;
import java.io.IOException;
import java.io.OutputStream;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The format for Rowtail's own client, which has all of an {@link Event} and no field names. It is a sequence of JSON
 * values: events and then a {@link Messages.PageEnd}, or the rows of a sample.
 *
 * <pre>
 * event        [transaction, section, index, order, tableOrder, totals, true, row, row, row]
 *              [transaction, section, index, order, tableOrder, totals, false, table, table]
 * transaction  [store, number, kind, seenAtMillis, salt1, salt2, frame]; a null store, or transaction, is as before
 * totals       [table name, rows, ...] or null
 * row          [table, rowid, value, ...] or null
 * table        an object the first time in an answer, and then its number among those; or null
 * </pre>
 */
public final class CompactWriter {
    private final JsonGenerator out;
    private final IdentityHashMap<Table, Integer> tables = new IdentityHashMap<>();
    private @Nullable Transaction transaction;

    private CompactWriter(OutputStream stream) throws IOException {
        out = Messages.JSON.createGenerator(stream);
    }

    public static void writePage(List<Event> events, Messages.PageEnd end, OutputStream stream) throws IOException {
        CompactWriter writer = new CompactWriter(stream);
        for (Event event : events) {
            writer.write(event);
        }
        writer.out.writeObject(end);
        writer.out.close();
    }

    private void write(Event event) throws IOException {
        out.writeStartArray();
        write(event.transaction());
        out.writeNumber(event.section());
        out.writeNumber(event.index());
        out.writeNumber(event.order());
        out.writeNumber(event.tableOrder());
        write(event.totals());
        out.writeBoolean(event.change() instanceof RowChange);
        if (event.change() instanceof RowChange change) {
            write(change.before());
            write(change.after());
            write(change.counterpart());
        } else if (event.change() instanceof SchemaChange change) {
            write(change.before());
            write(change.after());
        }
        out.writeEndArray();
    }

    private void write(Transaction next) throws IOException {
        if (next.equals(transaction)) {
            out.writeNull();
            return;
        }
        out.writeStartArray();
        out.writeString(transaction == null ? next.store().toString() : null);
        out.writeNumber(next.number());
        out.writeString(next.kind().name());
        out.writeNumber(next.seenAtMillis());
        out.writeNumber(next.salt1());
        out.writeNumber(next.salt2());
        out.writeNumber(next.frame());
        out.writeEndArray();
        transaction = next;
    }

    private void write(@Nullable List<Event.Total> totals) throws IOException {
        if (totals == null) {
            out.writeNull();
            return;
        }
        out.writeStartArray();
        for (Event.Total total : totals) {
            out.writeString(total.table());
            out.writeNumber(total.rows());
        }
        out.writeEndArray();
    }

    private void write(@Nullable Row row) throws IOException {
        if (row == null) {
            out.writeNull();
            return;
        }
        out.writeStartArray();
        write(row.table());
        ValueJson.writeRowid(row.rowid(), out);
        for (Value value : row.values()) {
            ValueJson.write(value, out);
        }
        out.writeEndArray();
    }

    private void write(@Nullable Table table) throws IOException {
        Integer number = table == null ? null : tables.putIfAbsent(table, tables.size());
        if (number == null) {
            out.writeObject(table);
        } else {
            out.writeNumber(number);
        }
    }
}
