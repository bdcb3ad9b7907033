package io.rowtail.schema;

import io.rowtail.RowtailException;
import io.rowtail.support.NativeSqlite;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** Turns stored CREATE TABLE statements into tables. */
public final class Definitions implements AutoCloseable {
    /** All that a layout depends on. */
    record Source(String name, String sql, boolean shadow, Charset encoding) {
        boolean defines(Table table) {
            return name.equals(table.name()) && sql.equals(table.sql()) && shadow == table.shadow();
        }
    }

    private final ScratchDatabase scratch;

    Definitions(Charset encoding) {
        scratch = new ScratchDatabase(encoding);
    }

    /** The table that a row of {@code sqlite_schema} defines. */
    public static Table table(String name, String sql) {
        try (Definitions definitions = new Definitions(StandardCharsets.UTF_8)) {
            Layout layout = definitions.parse(new Source(name, sql, false, StandardCharsets.UTF_8));
            layout.problem().ifPresent(problem -> {
                throw new RowtailException(problem);
            });
            return layout.table();
        }
    }

    /** Whether the SQLite in Rowtail takes a table's statement, which may need an application's collation or function. */
    public static boolean canCreate(String sql) {
        try (Connection db = NativeSqlite.connect(":memory:", new SQLiteConfig());
                PreparedStatement create = db.prepareStatement(sql)) {
            create.execute();
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != SQLiteErrorCode.SQLITE_ERROR.code) {
                throw new IllegalStateException(e);
            }
            return false;
        }
    }

    /** A definition that SQLite refuses gives a layout with a {@link Layout#problem}. */
    Layout parse(Source source) {
        try {
            return scratch.parse(source);
        } catch (SQLException e) {
            try (ScratchDatabase lenient = ScratchDatabase.withStandIns()) {
                return lenient.parse(source);
            } catch (SQLException again) {
                if (again.getErrorCode() == SQLiteErrorCode.SQLITE_NOMEM.code) {
                    throw new IllegalStateException(again); // It says nothing of the definition, and would be cached.
                }
            }
            return Layout.unreadable(
                    source,
                    ("Table %s cannot be captured, since SQLite cannot parse its definition: %s. It is from a variant"
                                    + " or a newer version of SQLite, or damaged. Leave the table out or drop it,"
                                    + " and start again.")
                            .formatted(source.name(), e.getMessage()));
        }
    }

    @Override
    public void close() {
        scratch.close();
    }
}
