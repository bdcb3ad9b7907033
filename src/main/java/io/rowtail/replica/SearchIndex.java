package io.rowtail.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.rowtail.Sql;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.VirtualTable;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * A full-text index that a filtered replica builds from its own rows, since the source's could hold hidden words.
 * Temporary triggers keep it current.
 */
record SearchIndex(ReplicaConnection db, SchemaObject object) {
    /** Returns SQLite's reason if it cannot be built. */
    Optional<String> create() throws SQLException {
        Optional<String> refusal = db.tryDefinition(object.sql());
        if (refusal.isEmpty()) {
            refusal = db.tryDefinition("INSERT INTO %1$s(%1$s) VALUES ('rebuild')".formatted(name()));
            if (refusal.isPresent()) {
                drop();
            }
        }
        return refusal;
    }

    /** Does nothing where this connection follows the table already. */
    void follow() throws SQLException {
        String rowid = Sql.quote(VirtualTable.parse(object.name(), object.sql())
                .option("content_rowid")
                .orElse("rowid"));
        List<String> columns = TableShape.read(db, object.name()).stored().stream()
                .map(Sql::quote)
                .toList();
        String create = "CREATE TEMP TRIGGER IF NOT EXISTS %s %s ON main.%s BEGIN %s; END";
        String table = Sql.quote(object.table());
        // The index reads the row that it is to forget.
        String delete = "DELETE FROM %s WHERE rowid = old.%s".formatted(name(), rowid);
        String insert = "INSERT INTO %s(rowid, %s) VALUES (new.%s, %s)"
                .formatted(
                        name(),
                        String.join(", ", columns),
                        rowid,
                        columns.stream().map(column -> "new." + column).collect(joining(", ")));
        db.execute(create.formatted(trigger("delete"), "BEFORE DELETE", table, delete));
        db.execute(create.formatted(trigger("insert"), "AFTER INSERT", table, insert));
    }

    void drop() throws SQLException {
        db.execute("DROP TRIGGER IF EXISTS temp." + trigger("delete"));
        db.execute("DROP TRIGGER IF EXISTS temp." + trigger("insert"));
        db.execute("DROP TABLE IF EXISTS main." + name());
    }

    private String name() {
        return Sql.quote(object.name());
    }

    private String trigger(String operation) {
        return "_rowtail_" + operation + HexFormat.of().formatHex(object.name().getBytes(UTF_8));
    }
}
