package io.rowtail.schema;

import io.rowtail.format.Value;
import io.rowtail.schema.Definitions.Source;
import io.rowtail.support.NativeSqlite;
import io.rowtail.support.Sql;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.sqlite.Collation;
import org.sqlite.Function;
import org.sqlite.SQLiteConfig;

/**
 * Lets SQLite parse a definition, by planting it in the {@code sqlite_schema} of an in-memory database. The statement is
 * never executed, so the application's own collations and functions do no harm.
 *
 * <p>The planted table is pointed at a b-tree that holds one record with a single field. Selecting a later column from
 * it gives exactly the default that SQLite supplies for a short record.
 */
final class ScratchDatabase implements AutoCloseable {
    private static final int ROWID_TREE = 2;
    private static final int KEYED_TREE = 3;
    private static final int VIRTUAL = 2;
    private static final int STORED = 3;

    private final Charset encoding;
    private final boolean standIns;
    private @Nullable Connection connection;

    private interface RowMapper<T> {
        @Nullable
        T map(ResultSet row) throws SQLException;
    }

    private record Signature(String name, int arguments) {}

    private record Declared(int id, Column column) {}

    private record IndexField(int columnId, String collation) {}

    ScratchDatabase(Charset encoding) {
        this(encoding, false);
    }

    private ScratchDatabase(Charset encoding, boolean standIns) {
        this.encoding = encoding;
        this.standIns = standIns;
    }

    /**
     * For definitions that call a function of the application's which has the name of one of the driver's, such as
     * {@code reverse}. The driver registers replacements for UTF-16, so only there do they win.
     */
    static ScratchDatabase withStandIns() {
        return new ScratchDatabase(StandardCharsets.UTF_16LE, true);
    }

    Layout parse(Source source) throws SQLException {
        Connection db = connection != null ? connection : open();
        String name = source.name();
        plant(db, source, ROWID_TREE);
        List<Boolean> withoutRowid = pragma(db, "table_list", name, row -> row.getBoolean("wr"));
        List<Declared> declared = declaredColumns(db, name);
        if (withoutRowid.isEmpty() || declared.isEmpty()) {
            throw new SQLException("it does not define that table");
        }
        List<Column> columns = declared.stream().map(Declared::column).toList();
        List<String> keyIndex = pragma(
                db, "index_list", name, row -> row.getString("origin").equals("pk") ? row.getString("name") : null);
        Table.Kind kind = withoutRowid.get(0)
                ? Table.Kind.WITHOUT_ROWID
                : keyIndex.isEmpty() && columns.stream().anyMatch(column -> column.keyPosition() > 0)
                        ? Table.Kind.ROWID_KEY
                        : Table.Kind.ROWID;

        List<Integer> stored = declared.stream().map(Declared::id).toList();
        String from = Sql.quote(name) + " NOT INDEXED";
        KeyOrder order = KeyOrder.OF_ROWIDS;
        if (kind == Table.Kind.WITHOUT_ROWID) {
            order = new KeyOrder(pragma(db, "index_xinfo", keyIndex.get(0), ScratchDatabase::keyField));
            plant(db, source, KEYED_TREE);
            stored = keyFirstOrder(db, keyIndex.get(0));
            from = Sql.quote(name) + " INDEXED BY " + Sql.quote(keyIndex.get(0));
        }
        List<Layout.Slot> slots = new ArrayList<>();
        for (Declared each : declared) {
            Column column = each.column();
            boolean inKey = column.keyPosition() > 0;
            slots.add(new Layout.Slot(
                    inKey && kind == Table.Kind.ROWID_KEY ? Layout.Slot.ROWID : stored.indexOf(each.id()),
                    column.affinity() == Affinity.REAL,
                    inKey || column.defaultSql() == null ? Value.NULL : missing(db, column, from)));
        }
        Table table = new Table(name, columns, kind, source.shadow(), source.sql());
        return new Layout(table, slots, stored.size(), order, null);
    }

    private Connection open() throws SQLException {
        Connection db = NativeSqlite.connect(":memory:", new SQLiteConfig());
        connection = db;
        execute(db, "PRAGMA encoding = '" + encoding.name() + "';" + """
                CREATE TABLE rowid_tree(x); INSERT INTO rowid_tree VALUES (NULL);
                CREATE TABLE keyed_tree(x PRIMARY KEY) WITHOUT ROWID; INSERT INTO keyed_tree VALUES (0)""");
        if (standIns) {
            replaceFunctions(db);
        }
        return db;
    }

    private static void replaceFunctions(Connection db) throws SQLException {
        Function inert = new Function() {
            @Override
            protected void xFunc() {}
        };
        List<Signature> extras = pragma(
                db,
                "function_list",
                "",
                row -> !row.getBoolean("builtin") || !row.getString("type").equals("s")
                        ? new Signature(row.getString("name"), Math.max(-1, row.getInt("narg")))
                        : null);
        for (Signature extra : extras) {
            Function.create(db, extra.name(), inert, extra.arguments(), Function.FLAG_DETERMINISTIC);
            Function.create(db, extra.name(), inert, -1, Function.FLAG_DETERMINISTIC);
        }
    }

    private static void plant(Connection db, Source source, int rootPage) throws SQLException {
        execute(db, "PRAGMA writable_schema = ON; DELETE FROM sqlite_schema");
        try (PreparedStatement insert =
                db.prepareStatement("INSERT INTO sqlite_schema VALUES ('table', ?1, ?1, ?2, ?3)")) {
            insert.setString(1, source.name());
            insert.setInt(2, rootPage);
            insert.setString(3, source.sql());
            insert.executeUpdate();
        }
        execute(db, "PRAGMA writable_schema = RESET");
    }

    private static List<Declared> declaredColumns(Connection db, String table) throws SQLException {
        return pragma(db, "table_xinfo", table, row -> {
            int hidden = row.getInt("hidden");
            Column column = new Column(
                    row.getString("name"),
                    row.getString("type"),
                    row.getBoolean("notnull"),
                    row.getString("dflt_value"),
                    row.getInt("pk"),
                    hidden == STORED);
            return hidden == VIRTUAL ? null : new Declared(row.getInt("cid"), column);
        });
    }

    private static KeyOrder.@Nullable Field keyField(ResultSet row) throws SQLException {
        return row.getBoolean("key")
                ? new KeyOrder.Field(row.getString("coll").toUpperCase(Locale.ROOT), row.getBoolean("desc"))
                : null;
    }

    /** The column ids in a WITHOUT ROWID record. SQLite will not read one without its collations, so it gets stand-ins. */
    private static List<Integer> keyFirstOrder(Connection db, String index) throws SQLException {
        List<IndexField> fields =
                pragma(db, "index_xinfo", index, row -> new IndexField(row.getInt("cid"), row.getString("coll")));
        for (IndexField field : fields) {
            if (!field.collation().equalsIgnoreCase("BINARY")) {
                Collation.create(db, field.collation(), new Collation() {
                    @Override
                    protected int xCompare(String a, String b) {
                        return a.compareTo(b);
                    }
                });
            }
        }
        return fields.stream().map(IndexField::columnId).toList();
    }

    private Value missing(Connection db, Column column, String from) throws SQLException {
        String select =
                "SELECT typeof(%1$s), %1$s, CAST(%1$s AS BLOB) FROM %2$s".formatted(Sql.quote(column.name()), from);
        try (Statement statement = db.createStatement();
                ResultSet row = statement.executeQuery(select)) {
            row.next();
            return switch (row.getString(1)) {
                case "integer" -> new Value.Int(row.getLong(2));
                case "real" -> new Value.Real(row.getDouble(2));
                case "blob" -> new Value.Blob(row.getBytes(3));
                case "text" -> Value.text(row.getBytes(3), 0, row.getBytes(3).length, encoding);
                default -> Value.NULL;
            };
        }
    }

    /** The rows that map to something. Not through the {@code pragma_} functions, which a table of that name hides. */
    private static <T> List<T> pragma(Connection db, String pragma, String name, RowMapper<T> mapper)
            throws SQLException {
        List<T> results = new ArrayList<>();
        try (Statement statement = db.createStatement()) {
            if (statement.execute("PRAGMA " + pragma + "(" + Sql.quote(name) + ")")) {
                for (ResultSet row = statement.getResultSet(); row.next(); ) {
                    T result = mapper.map(row);
                    if (result != null) {
                        results.add(result);
                    }
                }
            }
        }
        return results;
    }

    private static void execute(Connection db, String script) throws SQLException {
        try (Statement statement = db.createStatement()) {
            statement.executeUpdate(script);
        }
    }

    @Override
    public void close() {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (SQLException e) {
            throw new IllegalStateException("An in-memory database did not close.", e);
        }
    }
}
