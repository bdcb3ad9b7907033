package io.rowtail.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import io.rowtail.support.LruCache;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One JSON object for each change. Jackson escapes the strings and formats the numbers. All that lies between two values
 * is encoded once for each table, which halves the cost of a row next to a {@code JsonGenerator}.
 */
public final class JsonWriter implements ChangeWriter {
    private static final byte[] DATABASE = bytes("\"db\":");
    private static final byte[] TX = bytes("\"tx\":");
    private static final byte[] NULL = bytes("null");
    private static final byte[] BEFORE = bytes(",\"before\":");
    private static final byte[] AFTER = bytes(",\"after\":");
    private static final byte[] BLOB = bytes("{\"$blob\":\"");
    private static final byte[] TEXT = bytes("{\"$text\":\"");
    private static final byte[] COMMIT = bytes("\"op\":\"commit\"");
    private static final byte[] END = bytes("}\n");
    private static final byte[] SNAPSHOT_END = bytes(",\"snapshot\":true}\n");
    private static final byte[] CATCH_UP_END = bytes(",\"catchup\":true}\n");
    private static final int REMEMBERED_TABLES = 4096;

    /** What leads up to the rowid, for each operation, and to each column's value. */
    private static final class Parts {
        final Table table;
        final byte[] insert;
        final byte[] update;
        final byte[] delete;
        final byte[][] columns;

        Parts(Table table) {
            this.table = table;
            String lead = "\"table\":" + quote(table.name()) + ",\"op\":\"";
            insert = bytes(lead + "insert\",\"rowid\":");
            update = bytes(lead + "update\",\"rowid\":");
            delete = bytes(lead + "delete\",\"rowid\":");
            columns = new byte[table.columns().size()][];
            for (int i = 0; i < columns.length; i++) {
                columns[i] = bytes(
                        (i == 0 ? "{" : ",") + quote(table.columns().get(i).name()) + ":");
            }
        }
    }

    private final OutputBuffer out;
    private final LruCache<Table, Parts> parts = new LruCache<>(REMEMBERED_TABLES);
    private @Nullable Parts last;

    public JsonWriter(OutputStream stream) {
        out = new OutputBuffer(stream);
    }

    @Override
    public void writeRow(@Nullable String database, @Nullable Transaction transaction, RowChange change)
            throws IOException {
        begin(database, transaction);
        Parts table = parts(change.table());
        out.put(change.before() == null ? table.insert : change.after() == null ? table.delete : table.update);
        if (change.row().rowid().isPresent()) {
            out.putNumber(change.row().rowid().getAsLong());
        } else {
            out.put(NULL);
        }
        out.put(BEFORE);
        writeImage(change.before());
        out.put(AFTER);
        writeImage(change.after());
        end(transaction);
    }

    @Override
    public void writeEdit(@Nullable String database, @Nullable Transaction transaction, SchemaEdit edit)
            throws IOException {
        begin(database, transaction);
        out.put(bytes("\"table\":%s,\"op\":%s,\"type\":%s,\"name\":%s,\"sql\":%s"
                .formatted(
                        quote(edit.table()),
                        quote(edit.operation()),
                        quote(edit.type()),
                        quote(edit.name()),
                        edit.sql().isEmpty() ? "null" : quote(edit.sql()))));
        if (!edit.columns().isEmpty()) {
            out.put(bytes(edit.columns().stream()
                    .map(column -> quote(column.name()))
                    .collect(joining(",", ",\"columns\":[", "]"))));
        }
        end(transaction);
    }

    @Override
    public void writeEnd(@Nullable String database, Transaction transaction) throws IOException {
        begin(database, transaction);
        out.put(COMMIT);
        end(transaction);
    }

    private void begin(@Nullable String database, @Nullable Transaction transaction) throws IOException {
        out.put('{');
        if (database != null) {
            out.put(DATABASE);
            writeText(database);
            out.put(',');
        }
        if (transaction != null) {
            out.put(TX);
            out.putNumber(transaction.number());
            out.put(',');
        }
    }

    private void end(@Nullable Transaction transaction) throws IOException {
        Transaction.Kind kind = transaction == null ? Transaction.Kind.COMMIT : transaction.kind();
        out.put(
                kind == Transaction.Kind.COMMIT
                        ? END
                        : kind == Transaction.Kind.SNAPSHOT ? SNAPSHOT_END : CATCH_UP_END);
    }

    private void writeImage(@Nullable Row row) throws IOException {
        if (row == null) {
            out.put(NULL);
            return;
        }
        byte[][] columns = parts(row.table()).columns;
        List<Value> values = row.values();
        for (int i = 0; i < columns.length; i++) {
            out.put(columns[i]);
            writeValue(values.get(i));
        }
        out.put('}');
    }

    private void writeValue(Value value) throws IOException {
        if (value instanceof Value.Int integer) {
            out.putNumber(integer.value());
        } else if (value instanceof Value.Text text) {
            writeText(text.value());
        } else if (value instanceof Value.Real real) {
            out.put(bytes(ChangeWriter.real(real.value())));
        } else if (value instanceof Value.Blob blob) {
            writeHex(BLOB, blob.bytes());
        } else if (value instanceof Value.InvalidText text) {
            writeHex(TEXT, text.bytes());
        } else {
            out.put(NULL);
        }
    }

    private void writeText(String text) throws IOException {
        out.put('"');
        for (int from = 0; from < text.length(); ) {
            int to = Math.min(from + SLICE, text.length());
            if (to < text.length() && Character.isLowSurrogate(text.charAt(to))) {
                to++;
            }
            out.put(JsonStringEncoder.getInstance().quoteAsUTF8(text.substring(from, to)));
            from = to;
        }
        out.put('"');
    }

    private void writeHex(byte[] lead, byte[] bytes) throws IOException {
        out.put(lead);
        out.putHex(bytes);
        out.put('"');
        out.put('}');
    }

    @SuppressWarnings("ReferenceEquality") // Rows come in runs of one table, and hashing it for each would be slow.
    private Parts parts(Table table) {
        if (last == null || last.table != table) {
            last = parts.get(table, Parts::new);
        }
        return last;
    }

    private static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }
}
