package io.rowtail.connect;

import io.rowtail.support.NativeSqlite;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/** Each key's latest event, outside the heap: in a temporary database, whose file has no name and goes with the process. */
final class LatestEvents implements AutoCloseable {
    private final Converter converter;
    private final Connection database;

    LatestEvents(Converter converter) {
        this.converter = converter;
        SQLiteConfig config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.OFF);
        try {
            database = NativeSqlite.connect("", config);
        } catch (SQLException e) {
            throw failure(e);
        }
        run("CREATE TABLE latest (key BLOB PRIMARY KEY, event BLOB)");
    }

    @Nullable
    Struct get(Struct key) {
        return run("SELECT event FROM latest WHERE key = ?", key);
    }

    void put(Struct key, Struct event) {
        run("REPLACE INTO latest VALUES (?, ?)", key, event);
    }

    void remove(Struct key) {
        run("DELETE FROM latest WHERE key = ?", key);
    }

    void clear() {
        run("DELETE FROM latest");
    }

    private @Nullable Struct run(String sql, Struct... parameters) {
        try (PreparedStatement statement = database.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setBytes(i + 1, converter.fromConnectData("", parameters[i].schema(), parameters[i]));
            }
            ResultSet found = statement.execute() ? statement.getResultSet() : null;
            return found != null && found.next()
                    ? (Struct) converter.toConnectData("", found.getBytes(1)).value()
                    : null;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    @Override
    public void close() {
        try {
            database.close();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private static ConnectException failure(SQLException cause) {
        return new ConnectException(
                "ExpandDeltas cannot keep its rows in a temporary file. Make room, or give the worker another directory in SQLITE_TMPDIR.",
                cause);
    }
}
