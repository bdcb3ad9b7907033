package io.rowtail.threephase.table;

import io.rowtail.schema.Table;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Names a row in an error by its rowid. Its key would do as well, but may be a value that the settings hide. */
final class FaultyRow {
    static final String UNNAMED = "a row";

    private FaultyRow() {}

    /** The first row that the text after FROM selects. */
    static Optional<String> find(SqlSession database, Table stored, String from, List<?> parameters) {
        // A column takes precedence over each of the rowid's names.
        String rowid = Stream.of("rowid", "_rowid_", "oid")
                .filter(name -> stored.kind() != Table.Kind.WITHOUT_ROWID
                        && stored.columns().stream()
                                .noneMatch(column -> column.name().equalsIgnoreCase(name)))
                .findFirst()
                .orElse("NULL");
        return database
                .query(
                        "SELECT %s FROM %s LIMIT 1".formatted(rowid, from),
                        parameters,
                        row -> row.getObject(1) == null ? UNNAMED : "the row with rowid " + row.getLong(1))
                .stream()
                .findFirst();
    }
}
