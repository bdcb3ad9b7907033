package io.rowtail.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.rowtail.diff.IndexedRows;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.VirtualTable;
import io.rowtail.support.Sql;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * A full-text index that a filtered replica builds from its own rows, since the source's could hold hidden words.
 * It holds the rows that are both in its table and among its {@link IndexedRows}. Temporary triggers on those two keep
 * it so, whichever is written first.
 */
record SearchIndex(ReplicaConnection db, SchemaObject object) {
    private static final List<String> TRIGGERS = List.of("delete", "insert", "unlist", "list");

    /** Returns SQLite's reason if it cannot be built. */
    Optional<String> create() throws SQLException {
        Optional<String> refusal = db.tryDefinition(object.sql());
        if (refusal.isEmpty()) {
            refusal = db.tryDefinition(insert(listed("c." + rowid())));
            if (refusal.isPresent()) {
                drop();
            }
        }
        return refusal;
    }

    /** Does nothing where this connection follows the tables already. */
    void follow() throws SQLException {
        String create = "CREATE TEMP TRIGGER IF NOT EXISTS %s %s ON main.%s BEGIN %s; END";
        String table = Sql.quote(object.table());
        String exists = "EXISTS (SELECT 1 FROM %s WHERE %s = old.rowid)".formatted(table, rowid());
        String added = "c.%1$s = new.%1$s AND %2$s".formatted(rowid(), listed("new." + rowid()));
        db.execute(
                create.formatted(trigger("delete"), "BEFORE DELETE", table, delete(rowid(), listed("old." + rowid()))));
        db.execute(create.formatted(trigger("insert"), "AFTER INSERT", table, insert(added)));
        db.execute(create.formatted(trigger("unlist"), "BEFORE DELETE", list(), delete("rowid", exists)));
        db.execute(create.formatted(trigger("list"), "AFTER INSERT", list(), insert("c." + rowid() + " = new.rowid")));
    }

    void drop() throws SQLException {
        for (String operation : TRIGGERS) {
            db.execute("DROP TRIGGER IF EXISTS temp." + trigger(operation));
        }
        db.execute("DROP TABLE IF EXISTS main." + name());
    }

    /** Indexes the table's rows, named {@code c}, that meet the condition. */
    private String insert(String condition) throws SQLException {
        String columns = TableShape.read(db, object.name()).stored().stream()
                .map(Sql::quote)
                .collect(joining(", "));
        return "INSERT INTO %1$s(rowid, %2$s) SELECT c.%3$s, %2$s FROM %4$s AS c WHERE %5$s"
                .formatted(name(), columns, rowid(), Sql.quote(object.table()), condition);
    }

    /** The index reads the row that it is to forget, so that must still be there. */
    private String delete(String rowid, String condition) {
        return "DELETE FROM %s WHERE rowid = old.%s AND %s".formatted(name(), rowid, condition);
    }

    private String listed(String rowid) {
        return "EXISTS (SELECT 1 FROM %s AS l WHERE l.rowid = %s)".formatted(list(), rowid);
    }

    private String rowid() {
        return Sql.quote(VirtualTable.parse(object.name(), object.sql())
                .option("content_rowid")
                .orElse("rowid"));
    }

    private String list() {
        return Sql.quote(IndexedRows.tableFor(object.name()));
    }

    private String name() {
        return Sql.quote(object.name());
    }

    private String trigger(String operation) {
        return "_rowtail_" + operation + HexFormat.of().formatHex(object.name().getBytes(UTF_8));
    }
}
