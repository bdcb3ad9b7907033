package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.rig.Connector;
import io.rowtail.rig.Jars;
import io.rowtail.rig.MariaDb;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Server;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A source connector, Debezium's JDBC sink as in docs/deployment.md, and the archive's {@code rowtail verify} on the two. */
final class VerifiedCopy implements AutoCloseable {
    record Run(int status, String out, String err) {
        JsonNode json() throws IOException {
            assertThat(out).as(err).isNotEmpty();
            return new ObjectMapper().readTree(out);
        }

        /** Each difference that is listed, as "table kind key". */
        List<String> differences() throws IOException {
            List<String> found = new ArrayList<>();
            for (JsonNode table : json().get("tables")) {
                String name = (table.get("database").asText("") + " "
                                + table.get("table").asText())
                        .strip();
                for (String kind : List.of("missing", "stray", "different")) {
                    JsonNode keys = table.get(kind);
                    keys.get("first").forEach(key -> found.add(name + " " + kind + " " + key));
                    long more = keys.get("count").asLong() - keys.get("first").size();
                    if (more > 0) {
                        found.add(name + " " + kind + " +" + more);
                    }
                }
            }
            return found;
        }

        List<String> sql() throws IOException {
            return json().findValuesAsText("sql");
        }
    }

    final Map<String, String> sourceSettings;
    final Map<String, String> sinkSettings = Project.documentedSettings("postgres");
    final Connector source;
    final Connector sink;
    private final Connection server;
    private final Path directory;
    private final boolean isMariaDb;
    /** The sink keeps its column types in static fields, so one worker cannot serve two kinds of server. This one is exactly-once. */
    private final Worker ownWorker;

    /** In PostgreSQL, the tables are in a schema of the connector's name. */
    VerifiedCopy(Map<String, String> settings, Server server, Path directory) throws Exception {
        Rig rig = Rig.shared();
        String name = settings.get("topic.prefix");
        this.directory = directory;
        isMariaDb = server instanceof MariaDb;
        ownWorker = isMariaDb
                ? rig.start(
                        new Worker.Options(name).impatient().exactlyOnce().plugin(Jars.DEBEZIUM_JDBC_SINK.pluginPath()))
                : null;
        sourceSettings = new HashMap<>(settings);
        sourceSettings.putAll(Map.of(
                "signal.enabled.channels",
                "kafka",
                "signal.kafka.topic",
                name + "-signals",
                "signal.kafka.bootstrap.servers",
                rig.broker().address()));
        if (server instanceof Postgres postgres) {
            this.server = postgres.connect();
            execute("CREATE SCHEMA %1$s; SET search_path = %1$s".formatted(name));
            sinkSettings.put("connection.url", postgres.url() + "?currentSchema=" + name);
            sinkSettings.put("connection.username", Postgres.USER);
            sinkSettings.put("connection.password", postgres.password());
        } else {
            this.server = ((MariaDb) server).connect();
            execute("SET sql_mode = 'ANSI_QUOTES'");
            sinkSettings.put("connection.url", ((MariaDb) server).url());
            sinkSettings.put("connection.username", MariaDb.USER);
        }
        sinkSettings.put("collection.name.format", "\"${source.table}\"");
        sinkSettings.put("topics.regex", name + "\\..*");
        sinkSettings.put("consumer.override.metadata.max.age.ms", "200");
        sinkSettings.put("connection.pool.min_size", "1");
        sinkSettings.put("connection.pool.max_size", "4");
        sinkSettings.put("connection.pool.acquire_increment", "1");
        sinkSettings.put("consumer.override.isolation.level", "read_committed");
        if (settings.containsKey("delta.columns")) {
            sinkSettings.put("transforms", "expand");
            sinkSettings.put("transforms.expand.type", "io.rowtail.connect.ExpandDeltas");
            sinkSettings.put(
                    "transforms.expand.consumer.bootstrap.servers", rig.broker().address());
        }
        Worker worker = isMariaDb ? ownWorker : rig.worker();
        source = worker.connector(name).create(sourceSettings);
        sink = worker.connector(name + "-sink").create(sinkSettings);
        await().atMost(Rig.PATIENCE).until(() -> source.offsets().findValue("offset") != null);
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = server.createStatement()) {
            statement.execute(sql);
        }
    }

    long count(String rows) throws SQLException {
        try (Statement statement = server.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM " + rows)) {
            count.next();
            return count.getLong(1);
        }
    }

    /** In a time zone that neither the worker nor the server has. */
    Run verify(String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                "sh",
                Rig.shared().launcher().toString(),
                "verify",
                "--config=" + write(source, sourceSettings),
                "--sink=" + write(sink, sinkSettings)));
        command.addAll(List.of(options));
        Path errors = directory.resolve("errors");
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
        builder.environment().put("JAVA_OPTS", "-Xmx128m -XX:TieredStopAtLevel=1 -Duser.timezone=Asia/Kathmandu");
        builder.environment().put("CLASSPATH", isMariaDb ? MariaDb.driver().toString() : "");
        Process process = builder.start();
        String out = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return new Run(process.waitFor(), out, Files.readString(errors));
    }

    private Path write(Connector connector, Map<String, String> settings) throws IOException {
        Path file = directory.resolve(connector.name() + ".json");
        new ObjectMapper().writeValue(file.toFile(), Map.of("name", connector.name(), "config", settings));
        return file;
    }

    @Override
    public void close() throws SQLException, IOException {
        try (ownWorker;
                server;
                source) {
            sink.close();
        }
    }
}
