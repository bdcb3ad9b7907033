package io.rowtail.schema;

import io.rowtail.RowtailException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.List;

/** Turns stored CREATE TABLE statements into tables. */
public final class Definitions implements AutoCloseable {
    /** A row of {@code sqlite_schema}. */
    record Stored(String name, String sql) {}

    /** All that a layout depends on. {@code owners} are the virtual tables that might claim the table as a shadow. */
    record Source(Stored table, List<Stored> owners, Charset encoding) {}

    private final String file;
    private final ScratchDatabase scratch;

    /** @param file what to call the database in errors */
    Definitions(String file, Charset encoding) {
        scratch = new ScratchDatabase(encoding);
        this.file = file;
    }

    /** The table that a row of {@code sqlite_schema} defines. */
    public static Table table(String name, String sql) {
        try (Definitions definitions = new Definitions("the database", StandardCharsets.UTF_8)) {
            return definitions
                    .parse(new Source(new Stored(name, sql), List.of(), StandardCharsets.UTF_8))
                    .table();
        }
    }

    Layout parse(Source source) {
        try {
            return scratch.parse(source);
        } catch (SQLException e) {
            try (ScratchDatabase lenient = ScratchDatabase.withStandIns()) {
                return lenient.parse(source);
            } catch (SQLException again) {
                e.addSuppressed(again);
            }
            throw new RowtailException(
                    ("The definition of table %s in %s is damaged or from a newer SQLite: %s. Run PRAGMA"
                                    + " integrity_check; if that passes, upgrade Rowtail.")
                            .formatted(source.table().name(), file, e.getMessage()),
                    e);
        }
    }

    @Override
    public void close() {
        scratch.close();
    }
}
