package io.rowtail.replica;

import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Alteration;
import io.rowtail.schema.Definitions;
import io.rowtail.schema.JdbcValues;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.nio.charset.Charset;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The replica's tables and their rows.
 *
 * <p>An {@link Alteration} only replaces a table's statement. At any other change of its definition, the table is set
 * aside and created anew. The transaction's changes take their rows out of
 * the old table, and at its end the rest is moved over. Only then are those rows known to meet the new constraints.
 */
final class ReplicaTables {
    static final String ASIDE = ReplicaState.TABLE + "_old";

    /** From the old name, the new one and the statement. A constraint's index is named after its table. */
    private static final String ALTER = """
            UPDATE main.sqlite_schema SET tbl_name = ?2, sql = iif(type = 'table', ?3, sql), name = CASE
                WHEN type = 'table' THEN ?2
                WHEN sql IS NULL THEN 'sqlite_autoindex_' || ?2 || substr(name, length('sqlite_autoindex_' || ?1) + 1)
                ELSE name END
            WHERE tbl_name = ?1""";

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

    /** The tables that this migration has defined. They join the checksum at its end. */
    private final Set<String> uncounted = new HashSet<>();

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

    /** Whether the replica, in which the table has this statement, has it just as the source defines it. */
    boolean isVerbatim(String name, String statement) {
        return generated.trueStatement(name).orElse(statement).equals(signatures.get(name));
    }

    /** How to change a table in place, if the replica has its old statement and can take the new one. */
    Optional<Alteration> alteration(Table was, Table now) throws SQLException {
        Optional<String> stored = db.definition(was.name());
        Optional<String> statement = generated.trueStatement(was.name()).or(() -> stored);
        return Alteration.between(TableDefinitions.stated(was), TableDefinitions.stated(now))
                .filter(change -> statement.equals(Optional.of(change.was.sql())))
                .filter(change -> Definitions.canCreate(change.now.sql()));
    }

    /** Takes the tables out of the checksum, and gives them their new statements. Then have the schema read again. */
    void alter(Map<Table, Alteration> alterations) throws SQLException {
        for (Alteration alteration : alterations.values()) {
            forget(alteration.was.name());
        }
        for (Map.Entry<Table, Alteration> table : alterations.entrySet()) {
            Alteration alteration = table.getValue();
            db.editSchema(ALTER, alteration.was.name(), alteration.now.name(), alteration.now.sql());
            enter(table.getKey());
        }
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

    /** Creates the table, or gives it a new definition. Its indexes must be gone. Then make generated columns writable. */
    void define(Table table) throws SQLException {
        String name = table.name();
        if (forget(name)) {
            String aside = ASIDE + asideCount++;
            db.editSchema(
                    ALTER,
                    name,
                    name,
                    TableDefinitions.withoutOwnName(name, db.definition(name).orElseThrow()));
            db.execute("ALTER TABLE main.%s RENAME TO %s".formatted(Sql.quote(name), aside));
            setAside.computeIfAbsent(name, absent -> new ArrayList<>()).add(new TableWriter(db, values, aside));
        }
        TableDefinitions.create(db, table, notices);
        enter(table);
    }

    private void enter(Table table) {
        signatures.put(table.name(), TableDefinitions.signature(table));
        uncounted.add(table.name());
    }

    boolean has(String name) {
        return signatures.containsKey(name);
    }

    /** Whether the table has been defined in this migration. */
    boolean isNew(String name) {
        return uncounted.contains(name);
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
        if (!uncounted.remove(name)) {
            checksum.remove(TableShape.read(db, name));
        }
        TableWriter writer = writers.remove(name);
        if (writer != null) {
            writer.close();
        }
        generated.forget(name);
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
    void endMigration() throws SQLException {
        for (Map.Entry<String, List<TableWriter>> table : setAside.entrySet()) {
            for (TableWriter former : table.getValue()) {
                former.close();
                writer(table.getKey()).putAll(former.shape);
                db.execute("DROP TABLE " + former.shape.qualified());
            }
        }
        setAside.clear();
        for (TableWriter writer : writers.values()) {
            writer.close();
        }
        writers.clear();
        for (String name : uncounted) {
            checksum.add(TableShape.read(db, name));
        }
        uncounted.clear();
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
            if (!uncounted.contains(name)) {
                checksum.follow(writer.shape);
            }
            writers.put(name, writer);
        }
        return writer;
    }
}
