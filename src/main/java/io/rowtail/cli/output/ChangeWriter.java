package io.rowtail.cli.output;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.rowtail.RowtailException;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Prints changes, one to a line, in UTF-8. */
public interface ChangeWriter {
    /** How much of a value is escaped at a time. Whole, it could grow to six times its size. */
    int SLICE = 8192;

    /**
     * Prints a change, or buffers it.
     *
     * @param database null unless several are watched
     * @param transaction null in a diff
     */
    default void write(@Nullable String database, @Nullable Transaction transaction, Change change) throws IOException {
        SchemaEdit edit = SchemaEdit.of(change);
        if (edit != null) {
            writeEdit(database, transaction, edit);
        } else {
            writeRow(database, transaction, (RowChange) change);
        }
    }

    void writeRow(@Nullable String database, @Nullable Transaction transaction, RowChange change) throws IOException;

    void writeEdit(@Nullable String database, @Nullable Transaction transaction, SchemaEdit edit) throws IOException;

    /** Marks a transaction's end. */
    void writeEnd(@Nullable String database, Transaction transaction) throws IOException;

    void flush() throws IOException;

    static RowtailException failure(IOException cause) {
        return ClosedPipeException.isStdoutAPipe()
                ? new ClosedPipeException(cause)
                : new RowtailException("Cannot write to standard output: " + cause.getMessage() + ".", cause);
    }

    /** A real that JSON and SQL both read back as it is. */
    static String real(double value) {
        return Double.isInfinite(value) ? (value > 0 ? "9e999" : "-9e999") : NumberOutput.toString(value, true);
    }
}
