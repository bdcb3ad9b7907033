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
import java.util.function.Consumer;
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
            throw new RowtailException(
                    dialect == Dialect.MARIADB
                            ? "MariaDB's JDBC driver is missing. Name its jar in the variable CLASSPATH."
                            : "The sink's connection.url is malformed.");
        }
        Properties properties = new Properties();
        properties.put("user", settings.get("connection.username", ""));
        properties.put("password", settings.get("connection.password", ""));
        try {
            connection = DriverManager.getConnection(url, properties);
            try (Statement statement = connection.createStatement()) {
                statement.execute(dialect.setUp);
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

    /**
     * Passes on the same array each time, with {@link Cells}.
     *
     * @param tenant null for all rows
     */
    void scan(
            List<String> table, List<SinkColumn> columns, @Nullable String tenant, Consumer<@Nullable Object[]> rows) {
        String names =
                columns.stream().map(column -> dialect.quote(column.name())).collect(Collectors.joining(", "));
        String query = "SELECT " + names + " FROM " + quote(table) + dialect.where(tenant);
        if (dialect == Dialect.POSTGRESQL) {
            transaction(() -> {
                PostgresCopy.read(connection, query, columns, rows);
                return true;
            });
            return;
        }
        @Nullable Object[] cells = new Object[columns.size()];
        query(query, row -> {
            for (int i = 0; i < cells.length; i++) {
                cells[i] = columns.get(i).read(row, i + 1);
            }
            rows.accept(cells);
        });
    }

    /** @param tenant null for all rows */
    long count(List<String> table, @Nullable String tenant) {
        long[] count = {0};
        query("SELECT count(*) FROM " + quote(table) + dialect.where(tenant), row -> count[0] = row.getLong(1));
        return count[0];
    }

    /** The tenants that have rows in a table. */
    Set<String> tenants(List<String> table) {
        Set<String> tenants = new TreeSet<>();
        String column = dialect.quote(Names.DATABASE);
        query(
                "SELECT DISTINCT %s FROM %s WHERE %s IS NOT NULL"
                        .formatted(dialect.bytesOf.formatted(column), quote(table), column),
                row -> tenants.add(new String(row.getBytes(1), StandardCharsets.UTF_8)));
        return tenants;
    }

    /** Each table that has a column for the tenant, after its schema. In MariaDB, only those of the sink's database. */
    List<List<String>> tablesOfTenants() {
        List<List<String>> tables = new ArrayList<>();
        query(
                "SELECT table_schema, table_name FROM information_schema.columns WHERE column_name = "
                        + dialect.literal(Names.DATABASE)
                        + (dialect == Dialect.MARIADB ? " AND table_schema = database()" : ""),
                row -> tables.add(List.of(row.getString(1), row.getString(2))));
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
