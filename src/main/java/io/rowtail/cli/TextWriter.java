package io.rowtail.cli;

import io.rowtail.capture.Transaction;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A line for people: values as SQL literals, and of an update only the columns that changed. */
final class TextWriter implements ChangeWriter {
    private final Writer out;

    TextWriter(OutputStream stream) {
        out = new BufferedWriter(new OutputStreamWriter(stream, StandardCharsets.UTF_8));
    }

    @Override
    public void write(@Nullable String database, @Nullable Transaction transaction, RowChange change)
            throws IOException {
        StringBuilder line = new StringBuilder();
        if (database != null) {
            line.append(database).append("  ");
        }
        if (transaction != null) {
            line.append("tx ").append(transaction.number());
            line.append(
                    switch (transaction.kind()) {
                        case COMMIT -> "  ";
                        case SNAPSHOT -> " (snapshot)  ";
                        case CATCH_UP -> " (catch-up)  ";
                    });
        }
        Row row = change.row();
        line.append(row.table().name()).append(' ').append(change.operation());
        row.rowid().ifPresent(rowid -> line.append(" rowid=").append(rowid));
        print(line.toString());
        Row old = change.after() == null ? null : change.before();
        String separator = "  ";
        for (int i = 0; i < row.values().size(); i++) {
            String column = row.table().columns().get(i).name();
            Value now = row.values().get(i);
            Value was = old == null || old.table().indexOf(column) < 0 ? Value.NULL : old.get(column);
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
