package io.rowtail.capture.engine;

import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Lets a stream get past a table whose definition SQLite cannot parse, once the application has dropped or rebuilt it.
 * The store still has the versions with that table, and would stop the stream at them for good. For one thread.
 */
final class UnreadableTables {
    private final Path database;
    private final Consumer<String> warnings;
    private final Set<String> gone = new HashSet<>();

    UnreadableTables(Path database, Consumer<String> warnings) {
        this.database = database;
        this.warnings = warnings;
    }

    /** False for a table of an earlier version that cannot be read, unless the database still has it in that state. */
    boolean remains(Table table) {
        if (table.isReadable()
                || StableReading.brief(database, pages -> LiveRows.of(pages).catalog()).tables().stream()
                        .map(Catalog.Entry::table)
                        .anyMatch(now -> now.name().equals(table.name()) && !now.isReadable())) {
            return true;
        }
        if (gone.add(table.name())) {
            warnings.accept(
                    "Passing over the rows that table %s had while SQLite could not parse its definition, as it has since been dropped or made anew."
                            .formatted(table.name()));
        }
        return false;
    }
}
