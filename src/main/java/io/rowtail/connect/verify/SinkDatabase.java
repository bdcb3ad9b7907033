package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.support.Names;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A read-only connection to the sink's database. No message of it has the URL or the password. */
final class SinkDatabase implements AutoCloseable {
    /** The driver's warnings quote the URL. A logger keeps its level only while it is referred to. */
    private static final java.util.logging.Logger DRIVER_LOG = java.util.logging.Logger.getLogger("org.postgresql");

    interface RowReader {
        void read(ResultSet row) throws SQLException;
    }

    private interface Reading<T> {
        T run() throws SQLException;
    }

    final SinkSettings settings;
    private final Dialect dialect;
    private final Connection connection;

    SinkDatabase(SinkSettings settings) {
        this.settings = settings;
        dialect = settings.dialect;
        DRIVER_LOG.setLevel(java.util.logging.Level.OFF);
        String url = settings.get("connection.url", "");
        try {
            DriverManager.getDriver(url);
        } catch (SQLException e) {
            throw new RowtailException(
                    dialect == Dialect.MARIADB
                            ? "MariaDB's JDBC driver is missing. Name its jar in the variable CLASSPATH."
                            : "The sink's connection.url is malformed.");
        }
        Properties properties = new Properties();
        properties.put("user", settings.get("connection.username", ""));
        properties.put("password", settings.get("connection.password", ""));
        properties.put("prepareThreshold", "-1"); // PostgreSQL then sends numbers and times in binary.
        try {
            connection = DriverManager.getConnection(url, properties);
            try (Statement statement = connection.createStatement()) {
                statement.execute(dialect.useUtc);
                connection.setReadOnly(true);
                connection.setAutoCommit(false);
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    String quote(List<String> table) {
        return table.stream().map(dialect::quote).collect(Collectors.joining("."));
    }

    /** Empty if there is no such table. */
    List<SinkColumn> columns(List<String> table) {
        return transaction(() -> {
            List<SinkColumn> columns = new ArrayList<>();
            try (Statement statement = connection.createStatement();
                    ResultSet none = statement.executeQuery("SELECT * FROM " + quote(table) + " LIMIT 0")) {
                for (int i = 1; i <= none.getMetaData().getColumnCount(); i++) {
                    columns.add(SinkColumn.of(none.getMetaData(), i));
                }
            } catch (SQLException e) {
                if (!dialect.noSuchTable.equals(e.getSQLState())) {
                    throw e;
                }
            }
            return columns;
        });
    }

    /** @param tenant null for all rows */
    void scan(List<String> table, List<SinkColumn> columns, @Nullable String tenant, int fetchRows, RowReader rows) {
        String names =
                columns.stream().map(column -> dialect.quote(column.name())).collect(Collectors.joining(", "));
        // The first condition can use the key's index.
        String where = tenant == null
                ? ""
                : " WHERE %s = ? AND %s"
                        .formatted(dialect.quote(Names.DATABASE), dialect.isExactly(Names.DATABASE, tenant));
        query("SELECT " + names + " FROM " + quote(table) + where, tenant, fetchRows, rows);
    }

    /** The number of rows of each tenant. Without a column for that, they all count for the empty name. */
    Map<String, Long> count(List<String> table, boolean byTenant) {
        Map<String, Long> counts = new TreeMap<>();
        String tenant =
                dialect.bytesOf.formatted(byTenant ? "COALESCE(" + dialect.quote(Names.DATABASE) + ", '')" : "''");
        query(
                "SELECT " + tenant + ", count(*) FROM " + quote(table) + " GROUP BY 1",
                null,
                0,
                row -> counts.put(new String(row.getBytes(1), StandardCharsets.UTF_8), row.getLong(2)));
        return counts;
    }

    /** The names of the tables in this one's schema. */
    List<String> neighbours(List<String> table) {
        List<String> names = new ArrayList<>();
        String schema = table.size() > 1 ? "?" : dialect == Dialect.MARIADB ? "database()" : "current_schema()";
        query(
                "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema = "
                        + schema,
                table.size() > 1 ? table.get(0) : null,
                0,
                row -> names.add(row.getString(1)));
        return names;
    }

    private void query(String sql, @Nullable String parameter, int fetchRows, RowReader rows) {
        transaction(() -> {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                if (parameter != null) {
                    statement.setString(1, parameter);
                }
                statement.setFetchSize(fetchRows);
                ResultSet result = statement.executeQuery();
                while (result.next()) {
                    rows.read(result);
                }
                return true;
            }
        });
    }

    /** Each reading sees the present, and holds no lock afterwards. */
    private <T> T transaction(Reading<T> reading) {
        try {
            T result = reading.run();
            connection.rollback();
            return result;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private RowtailException failure(SQLException cause) {
        String message = String.valueOf(cause.getMessage());
        for (String secret : List.of("connection.url", "connection.password")) {
            String value = settings.get(secret, "");
            message = value.isEmpty() ? message : message.replace(value, "<" + secret + ">");
        }
        return new RowtailException("Cannot read the sink's database: " + message);
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        }
    }
}
