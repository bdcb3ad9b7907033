package io.rowtail.replica;

import io.rowtail.Sql;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.JdbcValues;
import io.rowtail.schema.Table;
import java.nio.charset.Charset;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The replica's tables and their rows.
 *
 * <p>A table whose definition changes is set aside and created anew. The transaction's changes take their rows out of
 * the old table, and at its end the rest is moved over. Only then are those rows known to meet the new constraints.
 */
final class ReplicaTables {
    private static final String ASIDE = ReplicaState.TABLE + "_old";

    private final ReplicaConnection db;
    private final RowChecksum checksum;
    private final GeneratedColumns generated;
    private final Consumer<String> notices;
    private final JdbcValues values;
    /** Each table's {@link TableDefinitions#signature}. */
    private final Map<String, String> signatures;

    private final Map<String, TableWriter> writers = new HashMap<>();
    /** For each table, the last definition that was found to have its signature. */
    private final Map<String, Table> checked = new HashMap<>();

    private final Map<String, List<TableWriter>> setAside = new HashMap<>();
    private int asideCount;

    ReplicaTables(
            ReplicaConnection db,
            RowChecksum checksum,
            GeneratedColumns generated,
            Map<String, String> signatures,
            Consumer<String> notices)
            throws SQLException {
        this.db = db;
        this.checksum = checksum;
        this.generated = generated;
        this.signatures = new HashMap<>(signatures);
        this.notices = notices;
        values = new JdbcValues(Charset.forName(db.text("PRAGMA encoding")));
    }

    Map<String, String> signatures() {
        return Map.copyOf(signatures);
    }

    /** Whether the replica has the table just as the source defines it. */
    boolean isVerbatim(String name) throws SQLException {
        return db.definition(name)
                .filter(sql -> generated.trueStatement(name).orElse(sql).equals(signatures.get(name)))
                .isPresent();
    }

    /** Whether the table's rows can be put without {@link #define}. */
    @SuppressWarnings("ReferenceEquality") // Rows of one version share one instance.
    boolean fits(Table table) {
        if (checked.get(table.name()) == table) {
            return true;
        }
        boolean fits = TableDefinitions.signature(table).equals(signatures.get(table.name()));
        if (fits) {
            checked.put(table.name(), table);
        }
        return fits;
    }

    /** Creates the table, or gives it a new definition. Its indexes must be gone. */
    void define(Table table) throws SQLException {
        String name = table.name();
        if (forget(name)) {
            String aside = ASIDE + asideCount++;
            db.execute("ALTER TABLE main.%s RENAME TO %s".formatted(Sql.quote(name), aside));
            setAside.computeIfAbsent(name, absent -> new ArrayList<>()).add(new TableWriter(db, values, aside));
        }
        TableDefinitions.create(db, table, notices);
        if (table.columns().stream().anyMatch(Column::generated)) {
            generated.makeWritable();
        }
        signatures.put(name, TableDefinitions.signature(table));
    }

    void drop(String name) throws SQLException {
        if (forget(name)) {
            db.execute("DROP TABLE main." + Sql.quote(name));
        }
    }

    private boolean forget(String name) throws SQLException {
        if (!signatures.containsKey(name)) {
            return false;
        }
        try (TableWriter writer = writer(name)) {
            checksum.remove(writer.shape);
        }
        generated.forget(name);
        writers.remove(name);
        checked.remove(name);
        signatures.remove(name);
        return true;
    }

    void apply(RowChange change) throws SQLException {
        String name = change.table().name();
        Row before = change.before();
        Row after = change.after();
        List<TableWriter> aside = setAside.getOrDefault(name, List.of());
        if (before != null) {
            for (TableWriter former : aside) {
                former.delete(before);
            }
        }
        if (after != null) {
            writer(name).put(after);
        } else if (aside.isEmpty() && signatures.containsKey(name)) { // A dropped table's rows come as deletes too.
            writer(name).delete(change.row());
        }
    }

    /** Ends a transaction that has defined tables. */
    void moveRemainingRows() throws SQLException {
        for (Map.Entry<String, List<TableWriter>> table : setAside.entrySet()) {
            for (TableWriter former : table.getValue()) {
                former.close();
                writer(table.getKey()).putAll(former.shape);
                db.execute("DROP TABLE " + former.shape.qualified());
            }
        }
        setAside.clear();
    }

    /** Reads every row, to find the checksum anew. */
    void recount() throws SQLException {
        checksum.reset();
        for (String name : signatures.keySet()) {
            checksum.add(TableShape.read(db, name));
        }
    }

    private TableWriter writer(String name) throws SQLException {
        TableWriter writer = writers.get(name);
        if (writer == null) {
            writer = new TableWriter(db, values, name);
            checksum.follow(writer.shape);
            writers.put(name, writer);
        }
        return writer;
    }
}
