package io.rowtail.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** bin/quickstart: runs the connector in config/ on a rig, and prints what reaches Kafka. */
public final class Quickstart {
    private static final String PREFIX = "app";
    private static final int VALUE_CHARACTERS = 60;
    private static final Map<String, String> OPERATIONS =
            Map.of("r", "snapshot", "c", "insert", "u", "update", "d", "delete");
    private static final PrintStream OUT = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);

    /** Ctrl-C takes the servers away from under the main thread, whose errors then mean nothing. */
    private static volatile boolean ending;

    private Quickstart() {}

    public static void main(String[] arguments) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> ending = true));
        List<String> databases = new ArrayList<>(List.of(arguments));
        boolean withAgent = databases.remove("--agent");
        try {
            if (databases.isEmpty()) {
                followSample(withAgent);
            } else {
                follow(Path.of(databases.get(0)).toAbsolutePath(), withAgent);
            }
        } catch (IOException | SQLException | RuntimeException e) {
            if (!ending) {
                System.err.println("quickstart: " + (e instanceof RowtailException ? e.getMessage() : e));
                System.exit(1);
            }
        }
    }

    private static void follow(Path database, boolean withAgent) throws IOException {
        Databases.checkCapturable(database);
        try (Rig rig = new Rig();
                Topics topics = rig.broker().topics(PREFIX + "\\..*")) {
            printUntilEnded(deploy(rig, database, withAgent), topics);
        }
    }

    private static void followSample(boolean withAgent) throws IOException, SQLException {
        try (Rig rig = new Rig();
                Topics topics = rig.broker().topics(PREFIX + "\\..*")) {
            Path database = rig.scratch().resolve("app.db");
            runScript(database, "schema.sql");
            Connector connector = deploy(rig, database, withAgent);
            topics.take(2).forEach(Quickstart::print);
            runScript(database, "activity.sql");
            topics.take(4).forEach(Quickstart::print);
            System.err.printf(
                    "%nTry this in another terminal:%n  sqlite3 '%s' \"UPDATE users SET plan = 'team' WHERE id = 2\"%n%n",
                    database);
            printUntilEnded(connector, topics);
        }
    }

    private static Connector deploy(Rig rig, Path database, boolean withAgent) throws IOException {
        Worker worker = rig.start(new Worker.Options("quickstart"));
        // The offsets go with the broker, so a store beside the user's database would be of no use afterwards.
        String store = rig.scratch().resolve("store").toString();
        Map<String, String> settings = Rig.settings(database, PREFIX, "state.dir", store);
        if (withAgent) {
            AgentServer agent = rig.startAgent(database);
            settings = agent.serve(Rig.settings(database, PREFIX));
            System.err.printf(
                    "Agent    curl -H \"Authorization: Bearer $(cat '%s')\" %s/v1/subscriptions%n",
                    agent.tokenFile(), agent.url());
        }
        Connector connector = worker.connector(PREFIX).create(settings);
        System.err.printf(
                "Kafka    %s%nConnect  %s/connectors/%s/status%nLogs     %s%nFollowing %s. Ctrl-C stops everything.%n%n",
                rig.broker().address(), worker.url(), connector.name(), rig.logs(), database);
        return connector;
    }

    private static void printUntilEnded(Connector connector, Topics topics) {
        while (!ending) {
            List<Message> messages = topics.poll();
            messages.forEach(Quickstart::print);
            if (messages.isEmpty()) {
                connector.checkHealthy();
            }
        }
    }

    private static void runScript(Path database, String name) throws IOException, SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database);
                Statement statement = connection.createStatement()) {
            statement.executeUpdate(
                    Files.readString(Project.ROOT.resolve("src/demo").resolve(name)));
        }
    }

    private static void print(Message message) {
        OUT.println(describe(message));
        if (OUT.checkError()) {
            throw new RowtailException("Cannot write to standard output.");
        }
    }

    /** One line: the topic, the operation, the key, and the row's other columns or, for an update, those that changed. */
    private static String describe(Message message) {
        StringJoiner line = new StringJoiner("  ");
        String operation = message.isTombstone() ? "tombstone" : OPERATIONS.get(message.op());
        line.add("%-12s %-9s".formatted(message.topic(), operation));
        message.key().forEachEntry((column, value) -> line.add(column + "=" + shorten(value)));
        JsonNode row = message.after().isObject() ? message.after() : message.before();
        row.forEachEntry((column, value) -> {
            if (message.op().equals("u")) {
                JsonNode old = message.before().path(column);
                if (!old.equals(value)) {
                    line.add(column + ": " + shorten(old) + " → " + shorten(value));
                }
            } else if (!message.key().has(column)) {
                line.add(column + ": " + shorten(value));
            }
        });
        // Names and values are the database's, and must not steer the terminal.
        return line.toString().replaceAll("\\p{Cc}", "?");
    }

    private static String shorten(JsonNode value) {
        String text = value.toString();
        return text.length() <= VALUE_CHARACTERS ? text : text.substring(0, VALUE_CHARACTERS) + "…";
    }
}
