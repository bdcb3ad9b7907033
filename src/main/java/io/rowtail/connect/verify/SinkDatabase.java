package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.support.Names;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A read-only connection to the sink's database, for one thread at a time. No message of it has the URL, in which a
 * password may be.
 */
final class SinkDatabase implements AutoCloseable {
    /** The driver's warnings quote the URL. A logger keeps its level only while it is referred to. */
    private static final java.util.logging.Logger DRIVER_LOG = java.util.logging.Logger.getLogger("org.postgresql");

    private static final int FETCH_ROWS = 4;

    private interface RowReader {
        void read(ResultSet row) throws SQLException;
    }

    private interface Reading<T> {
        T run() throws SQLException;
    }

    final SinkSettings settings;
    private final Dialect dialect;
    private final Connection connection;
    /** Reads tables in turn, while the source is being read too. */
    final ExecutorService reader = Executors.newSingleThreadExecutor();

    SinkDatabase(SinkSettings settings) {
        this.settings = settings;
        dialect = settings.dialect;
        DRIVER_LOG.setLevel(java.util.logging.Level.OFF);
        String url = settings.get("connection.url", "");
        try {
            DriverManager.getDriver(url);
        } catch (SQLException e) {
            throw new RowtailException(dialect.choose(
                    "The sink's connection.url is malformed.",
                    "MariaDB's JDBC driver is missing. Name its jar in the variable CLASSPATH."));
        }
        Properties properties = new Properties();
        properties.put("user", settings.get("connection.username", ""));
        properties.put("password", settings.get("connection.password", ""));
        try {
            connection = DriverManager.getConnection(url, properties);
            try (Statement statement = connection.createStatement()) {
                // So that it sees every row or fails, and sees times in UTC.
                statement.execute(dialect.choose("SET row_security = off", "SET time_zone = '+00:00'"));
                connection.setReadOnly(true);
                connection.setAutoCommit(false);
            }
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Empty if there is no such table. */
    List<SinkColumn> columns(String table) {
        return transaction(() -> {
            List<SinkColumn> columns = new ArrayList<>();
            try (Statement statement = connection.createStatement();
                    ResultSet none = statement.executeQuery("SELECT * FROM " + table + " LIMIT 0")) {
                for (int i = 1; i <= none.getMetaData().getColumnCount(); i++) {
                    columns.add(SinkColumn.of(none.getMetaData(), i));
                }
            } catch (SQLException e) {
                if (!dialect.choose("42P01", "42S02").equals(e.getSQLState())) { // No such table.
                    throw e;
                }
            }
            return columns;
        });
    }

    /** @param tenant null for all rows */
    void scan(String table, List<ComparedField> fields, @Nullable String tenant, RowFile rows) {
        String names = fields.stream()
                .map(field -> field.inSink == null ? "NULL" : dialect.quote(field.inSink.name()))
                .collect(Collectors.joining(", "));
        String query = "SELECT " + names + " FROM " + table + dialect.where(tenant);
        if (dialect == Dialect.POSTGRESQL) {
            transaction(() -> new PostgresCopy(fields).read(connection, query, rows));
            return;
        }
        @Nullable Object[] cells = new Object[fields.size()];
        query(query, row -> {
            for (int i = 0; i < cells.length; i++) {
                SinkColumn column = fields.get(i).inSink;
                cells[i] = column == null ? null : fields.get(i).common(column.read(row, i + 1));
            }
            rows.add((i, out) -> out.add(cells[i]), RowFile.SINK, true);
        });
    }

    /** @param tenant null for all rows */
    long count(String table, @Nullable String tenant) {
        long[] count = {0};
        query("SELECT count(*) FROM " + table + dialect.where(tenant), row -> count[0] = row.getLong(1));
        return count[0];
    }

    /** The tenants that have rows in a table. */
    Set<String> tenants(String table) {
        Set<String> tenants = new TreeSet<>();
        String column = dialect.quote(Names.DATABASE);
        query(
                "SELECT DISTINCT %s FROM %s WHERE %s IS NOT NULL".formatted(dialect.bytesOf(column), table, column),
                row -> tenants.add(new String(row.getBytes(1), StandardCharsets.UTF_8)));
        return tenants;
    }

    /** Each table that has a column for the tenant, after its schema. In MariaDB, only those of the sink's database. */
    List<String> tablesOfTenants() {
        List<String> tables = new ArrayList<>();
        query(
                "SELECT table_schema, table_name FROM information_schema.columns WHERE column_name = "
                        + dialect.literal(Names.DATABASE)
                        + dialect.choose("", " AND table_schema = database()"),
                row -> tables.add(dialect.quote(row.getString(1)) + "." + dialect.quote(row.getString(2))));
        return tables;
    }

    private void query(String sql, RowReader rows) {
        transaction(() -> {
            try (Statement statement = connection.createStatement()) {
                // MariaDB sends a result in one go, which its driver then takes a few rows at a time.
                statement.setFetchSize(dialect == Dialect.MARIADB ? FETCH_ROWS : 0);
                ResultSet result = statement.executeQuery(sql);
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
        return new RowtailException("Cannot read the sink's database: "
                + String.valueOf(cause.getMessage()).replace(settings.get("connection.url", ""), "<connection.url>"));
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            reader.shutdownNow();
        }
    }
}
