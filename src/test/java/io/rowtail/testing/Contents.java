package io.rowtail.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.support.Sql;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Every row of a database by its key: either what SELECT gives, or a mirror that events are applied to. */
public record Contents(Map<Key, Map<String, Value>> rows) {
    /** The rowid is null unless the primary key is absent or holds a NULL. */
    public record Key(String table, Map<String, Value> columns, Long rowid) {
        static Key of(String table, Map<String, Value> columns, long rowid) {
            return new Key(table, columns, columns.isEmpty() || columns.containsValue(Value.NULL) ? rowid : null);
        }

        static Key of(Row row) {
            Map<String, Value> key = new HashMap<>();
            row.table().key().forEach(column -> key.put(column.name(), row.get(column.name())));
            return of(row.table().name(), key, row.rowid().orElse(0));
        }
    }

    public record Difference(Key key, Map<String, Value> before, Map<String, Value> after) {
        public static Difference of(RowChange change) {
            return new Difference(Key.of(change.row()), values(change.before()), values(change.after()));
        }
    }

    public Contents() {
        this(new HashMap<>());
    }

    public static Contents select(Path database) {
        try (Connection connection = Local.connect(database)) {
            return select(connection);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public static Contents select(Connection db) throws SQLException {
        Contents contents = new Contents();
        Charset encoding = Charset.forName(strings(db, "PRAGMA encoding").get(0));
        String ordinary = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
        for (String table : strings(db, ordinary)) {
            String literal = "('" + table.replace("'", "''") + "')";
            List<String> columns = strings(db, "SELECT name FROM pragma_table_xinfo" + literal + " WHERE hidden <> 2");
            List<String> key = strings(db, "SELECT name FROM pragma_table_xinfo" + literal + " WHERE pk");
            boolean withoutRowid =
                    strings(db, "SELECT wr FROM pragma_table_list" + literal).contains("1");
            StringJoiner select = new StringJoiner(", ", "SELECT ", " FROM " + Sql.quote(table));
            select.add(withoutRowid ? "0" : "_rowid_");
            columns.forEach(column -> select.add(
                    "typeof(%1$s), iif(typeof(%1$s) = 'text', CAST(%1$s AS BLOB), %1$s)".formatted(Sql.quote(column))));
            try (Statement statement = db.createStatement();
                    ResultSet result = statement.executeQuery(select.toString())) {
                while (result.next()) {
                    Map<String, Value> row = new LinkedHashMap<>();
                    for (int i = 0; i < columns.size(); i++) {
                        row.put(columns.get(i), value(result, 2 + 2 * i, encoding));
                    }
                    Map<String, Value> keyValues = new HashMap<>(row);
                    keyValues.keySet().retainAll(key);
                    contents.rows.put(Key.of(table, keyValues, result.getLong(1)), row);
                }
            }
        }
        return contents;
    }

    private static Value value(ResultSet row, int typeColumn, Charset encoding) throws SQLException {
        int column = typeColumn + 1;
        return switch (row.getString(typeColumn)) {
            case "integer" -> new Value.Int(row.getLong(column));
            case "real" -> new Value.Real(row.getDouble(column));
            case "blob" -> new Value.Blob(row.getBytes(column));
            case "text" -> {
                byte[] bytes = row.getBytes(column);
                String text = new String(bytes, encoding);
                yield Arrays.equals(text.getBytes(encoding), bytes)
                        ? new Value.Text(text)
                        : new Value.InvalidText(bytes);
            }
            default -> Value.NULL;
        };
    }

    public static List<String> strings(Connection db, String sql) throws SQLException {
        List<String> values = new ArrayList<>();
        try (Statement statement = db.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            while (result.next()) {
                values.add(result.getString(1));
            }
        }
        return values;
    }

    /** The events that the contract asks for: a new column counts as NULL before, and a dropped one does not count. */
    public List<Difference> differencesTo(Contents next) {
        List<Difference> differences = new ArrayList<>();
        rows.forEach((key, row) -> {
            if (!next.rows.containsKey(key)) {
                differences.add(new Difference(key, row, null));
            }
        });
        next.rows.forEach((key, row) -> {
            Map<String, Value> old = rows.get(key);
            if (old == null || !agree(old, row)) {
                differences.add(new Difference(key, old, row));
            }
        });
        return differences;
    }

    private static boolean agree(Map<String, Value> old, Map<String, Value> row) {
        return row.entrySet().stream()
                .allMatch(column -> column.getValue().equals(old.getOrDefault(column.getKey(), Value.NULL)));
    }

    /** Applies an event as a consumer that ignores DDL would, after checking that its before image is the true row. */
    public void apply(RowChange change) {
        Difference difference = Difference.of(change);
        Map<String, Value> old = difference.after() == null
                ? rows.remove(difference.key())
                : rows.put(difference.key(), difference.after());
        if (old == null
                ? difference.before() != null
                : difference.before() == null || !agree(old, difference.before())) {
            throw new AssertionError("Wrong before image in " + difference + "; the row was " + old);
        }
    }

    public void assertMirrors(Contents database) {
        assertThat(differencesTo(database).stream().limit(3)).isEmpty();
    }

    private static Map<String, Value> values(Row row) {
        if (row == null) {
            return null;
        }
        Map<String, Value> values = new LinkedHashMap<>();
        for (int i = 0; i < row.values().size(); i++) {
            values.put(row.table().columns().get(i).name(), row.values().get(i));
        }
        return values;
    }
}
