package io.rowtail.cli.output;

import static java.util.stream.Collectors.joining;

import io.rowtail.capture.Transaction;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A line for people: values as SQL literals, and of an update only the columns that changed. */
public final class TextWriter implements ChangeWriter {
    private final Writer out;

    public TextWriter(OutputStream stream) {
        out = new BufferedWriter(new OutputStreamWriter(stream, StandardCharsets.UTF_8));
    }

    @Override
    public void writeRow(@Nullable String database, @Nullable Transaction transaction, RowChange change)
            throws IOException {
        Row row = change.row();
        Row old = change.after() == null ? null : change.before();
        if (old != null && isOnlyRenamed(old, row)) {
            return;
        }
        StringBuilder line = lead(database, transaction);
        line.append(row.table().name()).append(' ').append(change.operation());
        row.rowid().ifPresent(rowid -> line.append(" rowid=").append(rowid));
        print(line.toString());
        String separator = "  ";
        for (int i = 0; i < row.values().size(); i++) {
            String column = row.table().columns().get(i).name();
            Value now = row.values().get(i);
            Value was = old == null ? Value.NULL : former(old, row, i);
            // Without a rowid, only the key says which row changed.
            boolean identifies =
                    row.rowid().isEmpty() && row.table().columns().get(i).keyPosition() > 0;
            if (old == null || identifies) {
                print(separator + column + "=");
                printLiteral(now);
            } else if (!was.equals(now)) {
                print(separator + column + ": ");
                printLiteral(was);
                out.write(" → ");
                printLiteral(now);
            } else {
                continue;
            }
            separator = ", ";
        }
        out.write('\n');
    }

    /** The line of the migration has said all there is to say of such a row. */
    private static boolean isOnlyRenamed(Row old, Row row) {
        return !old.table().equals(row.table())
                && IntStream.range(0, row.values().size())
                        .allMatch(i -> former(old, row, i).equals(row.values().get(i)));
    }

    private static Value former(Row old, Row row, int column) {
        int index = SchemaEdit.formerIndex(old.table(), row.table(), column);
        return index < 0 ? Value.NULL : old.values().get(index);
    }

    @Override
    public void writeEdit(@Nullable String database, @Nullable Transaction transaction, SchemaEdit edit)
            throws IOException {
        StringBuilder line = lead(database, transaction);
        String head = (edit.operation() + " " + edit.type()).toUpperCase(Locale.ROOT) + " " + edit.name();
        String definition = edit.sql().isEmpty()
                ? edit.columns().stream().map(Column::name).collect(joining(", "))
                : edit.sql().replaceAll("\\s*\\R\\s*", " ");
        if (!edit.details().isEmpty()) {
            line.append(head).append("  ").append(String.join(", ", edit.details()));
        } else if (!edit.sql().isEmpty()
                && (edit.operation().equals("create") || edit.type().equals("pragma"))) {
            line.append(definition);
        } else {
            line.append(head).append(definition.isEmpty() ? "" : "  " + definition);
        }
        print(line.toString());
        out.write('\n');
    }

    @Override
    public void writeEnd(@Nullable String database, Transaction transaction) throws IOException {
        print(lead(database, transaction) + "COMMIT");
        out.write('\n');
    }

    private static StringBuilder lead(@Nullable String database, @Nullable Transaction transaction) {
        StringBuilder line = new StringBuilder();
        if (database != null) {
            line.append(database).append("  ");
        }
        if (transaction != null) {
            line.append("tx ").append(transaction.number());
            line.append(
                    switch (transaction.kind()) {
                        case COMMIT -> "  ";
                        case SNAPSHOT, INCREMENTAL -> " (snapshot)  ";
                        case CATCH_UP -> " (catch-up)  ";
                    });
        }
        return line;
    }

    private void print(String text) throws IOException {
        out.write(Terminal.printable(text));
    }

    private void printLiteral(Value value) throws IOException {
        if (value instanceof Value.Int integer) {
            out.write(Long.toString(integer.value()));
        } else if (value instanceof Value.Real real) {
            out.write(ChangeWriter.real(real.value()));
        } else if (value instanceof Value.Text text) {
            printText(text.value());
        } else if (value instanceof Value.Blob blob) {
            printBlob(blob.bytes());
        } else if (value instanceof Value.InvalidText text) {
            out.write("CAST(");
            printBlob(text.bytes());
            out.write(" AS TEXT)");
        } else {
            out.write("NULL");
        }
    }

    private void printText(String text) throws IOException {
        out.write('\'');
        for (int from = 0; from < text.length(); from += SLICE) {
            print(text.substring(from, Math.min(from + SLICE, text.length())).replace("'", "''"));
        }
        out.write('\'');
    }

    private void printBlob(byte[] bytes) throws IOException {
        out.write("x'");
        for (int from = 0; from < bytes.length; from += SLICE) {
            out.write(HexFormat.of().formatHex(bytes, from, Math.min(from + SLICE, bytes.length)));
        }
        out.write('\'');
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }
}
