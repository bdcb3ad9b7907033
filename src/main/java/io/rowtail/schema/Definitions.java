package io.rowtail.schema;

import io.rowtail.RowtailException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns stored CREATE TABLE statements into tables, and remembers them: a fleet's databases mostly share a schema. */
public final class Definitions implements AutoCloseable {
    private static final int REMEMBERED = 4096;
    private static final Map<Source, Layout> LAYOUTS = new LinkedHashMap<>(16, 0.75f, true);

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
                    .layout(new Source(new Stored(name, sql), List.of(), StandardCharsets.UTF_8))
                    .table();
        }
    }

    Layout layout(Source source) {
        synchronized (LAYOUTS) {
            Layout layout = LAYOUTS.get(source);
            if (layout == null) {
                layout = parse(source);
                LAYOUTS.put(source, layout);
                if (LAYOUTS.size() > REMEMBERED) {
                    LAYOUTS.remove(LAYOUTS.keySet().iterator().next());
                }
            }
            return layout;
        }
    }

    private Layout parse(Source source) {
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
