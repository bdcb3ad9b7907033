package io.rowtail.selection;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A contract's section on what one layer of hiding may send. It is stored as JSON under these field names. The names of
 * tables and columns are in folded case. Nothing is ever taken out, so streams at different places can share it.
 */
final class Approvals {
    /** Whether the names have been approved for a secret. Under table lists alone, a new name needs no approval. */
    public boolean closed;

    /** The tables that there were when a row filter was first applied. A later one could hold filtered rows. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public @Nullable Set<String> beforeFilters;

    /** Each table that has been seen. */
    public Map<String, OfTable> tables = new TreeMap<>();

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    static final class OfTable {
        /** Whether it was there when the hiding was first applied, under this name or another. */
        public boolean original;

        public Set<String> approved = new TreeSet<>();
        /** By column. A doubt outweighs an approval. */
        public Map<String, Doubt> doubts = new TreeMap<>();
        /** The columns that may be a backup of a hidden one. Unlike a doubt, that leaves an approval as it is. */
        public Set<String> backups = new TreeSet<>();
        /** The columns, stored or not, that have been computed from a hidden one, each with that one. */
        public Map<String, String> computed = new TreeMap<>();
        /** The excluded table that it is a renaming or a copy of. */
        public @Nullable String copyOf;
        /** The filtered table that it is a renaming or a copy of. */
        public @Nullable String rowsOf;

        /** Only of a table with something hidden, so that a migration is noticed even if no stream saw it. */
        public List<Shape> shapes = new ArrayList<>();
    }

    /** Why only its exact name admits a column. */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    static final class Doubt {
        /** The hidden columns whose data it may have. */
        public Set<String> origins = new TreeSet<>();
        /** The settings' words that named it before it took that data, and so do not admit it. */
        public Set<String> spent = new TreeSet<>();
        /** The column whose mask it is sent with. Only {@link LegacyNotes} give one. */
        public @Nullable ColumnName maskedAs;
    }

    /** A table's columns in their order, and the databases in which it has had them. */
    record Shape(List<String> columns, List<String> types, Set<String> databases) {
        static Shape of(Table table) {
            return new Shape(
                    table.columns().stream()
                            .map(Column::name)
                            .map(Sql::foldCase)
                            .toList(),
                    table.columns().stream()
                            .map(Column::declaredType)
                            .map(Sql::foldCase)
                            .toList(),
                    new TreeSet<>());
        }

        boolean isLike(Shape other) {
            return columns.equals(other.columns) && types.equals(other.types);
        }
    }

    boolean knows(String table) {
        return tables.containsKey(Sql.foldCase(table));
    }

    /** A blank entry if there is none. */
    OfTable of(String table) {
        return tables.getOrDefault(Sql.foldCase(table), new OfTable());
    }

    /** Adds the entry if there is none. */
    OfTable entry(String table) {
        return tables.computeIfAbsent(Sql.foldCase(table), name -> new OfTable());
    }

    void approve(Table table) {
        entry(table.name()).approved.addAll(Shape.of(table).columns);
    }

    void noteShape(Table table, String database) {
        Shape shape = Shape.of(table);
        List<Shape> shapes = entry(table.name()).shapes;
        if (shapes.stream().noneMatch(shape::isLike)) {
            shapes.add(shape);
        }
        shapes.stream().filter(shape::isLike).forEach(known -> known.databases.add(database));
    }
}
