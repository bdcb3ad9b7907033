package io.rowtail.capture.inspection;

import io.rowtail.RowtailException;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.schema.Table;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NameQuery;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The tables of one or more databases. From an agent they have only names, types and keys, and nothing that is hidden.
 *
 * @param refusals see {@link DatabaseInfo}
 */
public record DatabaseSchema(List<Table> tables, Map<String, String> refusals) {
    /** The answer to a {@link NameQuery}. */
    public record Checked(DatabaseSchema schema, List<NameCheck.Problem> problems) {
        /** Where there are no tables to check against. */
        public static final Checked NOTHING = new Checked(new DatabaseSchema(List.of(), Map.of()), List.of());
    }

    /**
     * Reads files on this host. Empty for a fleet that has no table yet.
     *
     * @param isFleet whether a file that cannot be read is passed over, as it stops only itself
     */
    public static <T> Optional<DatabaseSchema> read(
            Collection<T> databases, Function<T, DatabaseSchema> reader, boolean isFleet) {
        Set<Table> tables = new LinkedHashSet<>();
        Map<String, String> refusals = new HashMap<>();
        for (T database : databases) {
            try {
                DatabaseSchema found = reader.apply(database);
                tables.addAll(found.tables);
                refusals.putAll(found.refusals);
            } catch (RowtailException e) {
                if (!isFleet) {
                    throw e;
                }
            }
        }
        // What is a table in one database is not refused for being something else in another.
        tables.forEach(table -> refusals.remove(table.name()));
        return isFleet && tables.isEmpty()
                ? Optional.empty()
                : Optional.of(new DatabaseSchema(List.copyOf(tables), refusals));
    }

    public static DatabaseSchema of(DatabaseInfo database) {
        return new DatabaseSchema(database.tables(), database.refusals());
    }

    /** Checks settings against what {@link #read} finds. */
    public static <T> Checked check(
            Collection<T> databases, Function<T, DatabaseSchema> reader, boolean isFleet, NameQuery query) {
        return read(databases, reader, isFleet)
                .map(schema -> schema.check(query))
                .orElse(Checked.NOTHING);
    }

    public Checked check(NameQuery query) {
        return new Checked(this, NameCheck.problems(query, tables, refusals));
    }

    /** Refuses a choice that has a full-text table and its content table, of which only one would be sent. */
    public void checkChoice(Predicate<Table> isChosen) {
        List<Table> chosen = tables.stream().filter(isChosen).toList();
        for (Table table : chosen) {
            String content = table.name() + "_content";
            if (table.isFullText()
                    && chosen.stream().anyMatch(other -> other.name().equals(content))) {
                throw new RowtailException("%s holds the rows of the full-text table %s. Name only one of the two."
                        .formatted(content, table.name()));
            }
        }
    }
}
