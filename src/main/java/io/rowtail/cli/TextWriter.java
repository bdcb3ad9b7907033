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
                line.append(separator).append(column).append('=').append(literal(now));
            } else if (!was.equals(now)) {
                line.append(separator).append(column).append(": ").append(literal(was));
                line.append(" → ").append(literal(now));
            } else {
                continue;
            }
            separator = ", ";
        }
        out.append(Terminal.printable(line.toString())).append('\n');
    }

    private static String literal(Value value) {
        if (value instanceof Value.Int integer) {
            return Long.toString(integer.value());
        }
        if (value instanceof Value.Real real) {
            return ChangeWriter.real(real.value());
        }
        if (value instanceof Value.Text text) {
            return "'" + text.value().replace("'", "''") + "'";
        }
        if (value instanceof Value.Blob blob) {
            return "x'" + HexFormat.of().formatHex(blob.bytes()) + "'";
        }
        if (value instanceof Value.InvalidText text) {
            return "CAST(x'" + HexFormat.of().formatHex(text.bytes()) + "' AS TEXT)";
        }
        return "NULL";
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }
}
