package io.rowtail.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/**
 * Real Kafka without Docker: a broker, and workers, agents and PostgreSQL on request, as child processes on loopback. Their
 * data lives in a temporary directory that goes when the rig is closed or the JVM ends. Their logs stay, in
 * target/rig/logs.
 */
public final class Rig implements AutoCloseable {
    /** How long anything is awaited. Only a failure takes this long. */
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    /** These servers live for seconds, too briefly for the optimizing compiler to repay its work. */
    private static final List<String> QUICK_START =
            List.of("-Xms256m", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

    private static Rig shared;

    private final Path directory = Files.createTempDirectory("rowtail-").toRealPath();
    private final Path logs = Project.ROOT.resolve("target/rig/logs").resolve(directory.getFileName());
    private final Path plugins = directory.resolve("plugins");
    private final Deque<Server> servers = new ArrayDeque<>();
    private final List<String> javaOptions;
    private int homes;
    private Broker broker;
    private Worker worker;

    public Rig() throws IOException {
        this(QUICK_START);
    }

    /** A rig whose broker and workers run with these JVM options. */
    public Rig(List<String> javaOptions) throws IOException {
        this.javaOptions = javaOptions;
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        Files.createDirectories(logs);
        Files.createDirectories(plugins);
        Path jar = Path.of(System.getProperty("java.home"), "bin", "jar");
        Server.run(plugins, List.of(jar.toString(), "xf", Project.archive().toString()));
    }

    /** The rig that all tests in this JVM share. Each keeps to its own connector names and topics. */
    public static synchronized Rig shared() throws IOException {
        if (shared == null) {
            shared = new Rig();
        }
        return shared;
    }

    /** The settings in config/, for this database and topic prefix, with further keys and values. */
    public static Map<String, String> settings(Path database, String prefix, String... more) throws IOException {
        Map<String, String> settings = new HashMap<>(Project.connectorSettings());
        settings.put("database.path", database.toString());
        settings.put("topic.prefix", prefix);
        for (int i = 0; i < more.length; i += 2) {
            settings.put(more[i], more[i + 1]);
        }
        return settings;
    }

    /** A directory that lasts as long as the rig. */
    public Path scratch() {
        return directory;
    }

    /** The script bin/rowtail of the unpacked archive. Unpacking has dropped its mode, so give it to {@code sh}. */
    public Path launcher() throws IOException {
        return plugins.resolve(Project.archive().getFileName().toString().replace(".zip", "/bin/rowtail"));
    }

    public Path logs() {
        return logs;
    }

    /** The broker, started if it is not running. */
    public Broker broker() throws IOException {
        if (broker == null) {
            broker = own(new Broker(home("broker"), javaOptions));
        }
        return running(broker);
    }

    /** The shared at-least-once worker, which also has Debezium's transforms and sink; started if it is not running. */
    public Worker worker() throws IOException {
        if (worker == null) {
            worker = start(new Worker.Options("shared")
                    .impatient()
                    .plugin(Jars.DEBEZIUM_TRANSFORMS.pluginPath())
                    .plugin(Jars.DEBEZIUM_JDBC_SINK.pluginPath()));
        }
        broker();
        return running(worker);
    }

    /** Starts a worker of the caller's own. */
    public Worker start(Worker.Options options) throws IOException {
        return start(options, 1).get(0);
    }

    /** Starts the workers of one cluster, all at once. */
    public List<Worker> start(Worker.Options options, int count) throws IOException {
        Broker broker = broker();
        List<Worker> workers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Worker next = own(new Worker(home("worker"), javaOptions, broker, plugins, options));
            next.launch();
            workers.add(next);
        }
        for (Worker each : workers) {
            each.awaitReady();
        }
        return workers;
    }

    public AgentServer startAgent(Path database, String... tls) throws IOException {
        return running(own(new AgentServer(home("agent"), launcher(), database, List.of(tls))));
    }

    public Postgres startPostgres() throws IOException {
        // Under root it runs as another account, which has to pass through.
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
        return running(own(new Postgres(home("postgres"))));
    }

    public MariaDb startMariaDb() throws IOException {
        return running(own(new MariaDb(home("mariadb"))));
    }

    @Override
    public synchronized void close() {
        try {
            while (!servers.isEmpty()) {
                servers.pop().kill();
            }
            Utils.delete(directory.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized Server.Home home(String kind) throws IOException {
        String name = homes++ + "-" + kind;
        return new Server.Home(Files.createDirectory(directory.resolve(name)), logs.resolve(name + ".log"));
    }

    private synchronized <S extends Server> S own(S server) {
        servers.push(server);
        return server;
    }

    private static <S extends Server> S running(S server) throws IOException {
        if (!server.isRunning()) {
            server.start();
        }
        return server;
    }
}
