package io.rowtail.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Real SQLite in another process, where its locks and Rowtail's can see each other. It keeps one connection to each
 * database that it is asked about. Starting one takes half a second, so share it within a test class.
 */
public final class Application implements AutoCloseable {
    private final Process process = Jvm.start(Application.class);
    private final PrintStream requests = new PrintStream(process.getOutputStream(), true, UTF_8);
    private final BufferedReader replies = process.inputReader(UTF_8);

    /** Creates a database in WAL mode, and runs the script in it. */
    public Path create(Path database, String script) {
        execute(database, "PRAGMA journal_mode = WAL; " + script);
        return database;
    }

    /** Runs statements separated by semicolons. */
    public void execute(Path database, String script) {
        call("execute", database, script);
    }

    /** The rows of a query, with {@code |} between columns. */
    public List<String> query(Path database, String sql) {
        return call("query", database, sql).lines().toList();
    }

    /** Closes the connection to the database. The next statement opens a new one. */
    public void disconnect(Path database) {
        call("disconnect", database, "");
    }

    /** Ends the process as kill -9 does. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private synchronized String call(String verb, Path database, String sql) {
        requests.println(verb + " " + encode(database.toString()) + " " + encode(sql));
        try {
            String reply = replies.readLine();
            if (reply == null || reply.startsWith("!")) {
                throw new IllegalStateException("The application failed: " + (reply == null ? "exit" : decode(reply)));
            }
            return decode(reply);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws IOException {
        Map<String, Connection> connections = new HashMap<>();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] parts = line.split(" ", -1);
            try {
                System.out.println(encode(serve(connections, parts[0], decode(parts[1]), decode(parts[2]))));
            } catch (SQLException e) {
                System.out.println("!" + encode(e.getMessage()));
            }
        }
    }

    private static String serve(Map<String, Connection> connections, String verb, String database, String sql)
            throws SQLException {
        if (verb.equals("disconnect")) {
            Connection connection = connections.remove(database);
            if (connection != null) {
                connection.close();
            }
            return "";
        }
        if (!connections.containsKey(database)) {
            connections.put(database, DriverManager.getConnection("jdbc:sqlite:" + database));
        }
        try (Statement statement = connections.get(database).createStatement()) {
            if (verb.equals("execute")) {
                statement.executeUpdate(sql);
                return "";
            }
            StringJoiner rows = new StringJoiner("\n");
            try (ResultSet result = statement.executeQuery(sql)) {
                while (result.next()) {
                    List<String> row = new ArrayList<>();
                    for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                        row.add(result.getString(i));
                    }
                    rows.add(String.join("|", row));
                }
            }
            return rows.toString();
        }
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    private static String decode(String text) {
        return URLDecoder.decode(text, UTF_8);
    }
}
