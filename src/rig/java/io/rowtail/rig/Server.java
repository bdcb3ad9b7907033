package io.rowtail.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.Writer;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A child process on loopback that can be ended and started again, and never outlives this JVM. */
public abstract class Server implements AutoCloseable {
    public static final String HOST = "127.0.0.1";

    /**
     * Becomes the command, leaving behind a subshell that signals it when our end of its stdin closes. The kernel
     * closes that even when this JVM is killed, which no shutdown hook would survive.
     */
    private static final String TETHER =
            "exec 3<&0; (read -r _ <&3; kill -s \"$0\" $$ 2>/dev/null) & exec \"$@\" </dev/null 3<&-";

    /** Below the ephemeral range, where no outgoing connection can take the port of a server that is down. */
    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(15_000, 30_000));

    /** The UDP twin of each port given out. It keeps the rigs of other JVMs off the port while its server is down. */
    private static final Queue<DatagramSocket> RESERVED = new ConcurrentLinkedQueue<>();

    final Path directory;
    private final Path log;
    private final String fatalSignal;
    private volatile Process process;
    private int logStart;

    /** Where a server keeps its data, and the file that takes its output. */
    record Home(Path directory, Path log) {}

    Server(Home home, String fatalSignal) {
        this.directory = home.directory();
        this.log = home.log();
        this.fatalSignal = fatalSignal;
    }

    abstract List<String> command() throws IOException;

    /** Whether what the server has printed since its start says that it serves. */
    abstract boolean isReady(String output);

    /** Starts the server, on the same ports and data as before, and waits until it serves. */
    public final void start() throws IOException {
        launch();
        awaitReady();
    }

    final void launch() throws IOException {
        if (isRunning()) {
            throw new IllegalStateException(this + " is already running");
        }
        logStart = Files.exists(log) ? log().length() : 0;
        List<String> command = new ArrayList<>(List.of("sh", "-c", TETHER, fatalSignal));
        command.addAll(command());
        process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
    }

    final void awaitReady() throws IOException {
        Polling.until(
                this + " to start",
                Duration.ofMinutes(2),
                () -> !isRunning() || isReady(log().substring(logStart)),
                done -> done);
        if (!isRunning()) {
            throw new IOException(this + " exited");
        }
    }

    public final boolean isRunning() {
        return process != null && process.isAlive();
    }

    public final Duration cpuTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** Asks the server to shut down, and waits until it has. */
    public final void stop() {
        process.toHandle().destroy();
        Polling.until(this + " to stop", Duration.ofMinutes(1), this::isRunning, running -> !running);
    }

    /** Ends the server at once: a JVM gets kill -9. */
    public final void kill() throws IOException {
        if (process != null) {
            process.getOutputStream().close();
            process.onExit().join();
        }
    }

    @Override
    public final void close() throws IOException {
        kill();
    }

    /** All that the server has printed, over all its starts. */
    public final String log() throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }

    @Override
    public final String toString() {
        return getClass().getSimpleName() + " (see " + log + ")";
    }

    /** Writes the file, and returns its name for the command line. */
    final String store(Properties properties) throws IOException {
        Path file = directory.resolve("server.properties");
        try (Writer writer = Files.newBufferedWriter(file, UTF_8)) {
            properties.store(writer, null);
        }
        return file.toString();
    }

    static List<String> java(List<String> options, Jars jars, String... mainAndArguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of(
                "-Dorg.sqlite.tmpdir=.", // A JVM that is killed leaves the unpacked library behind.
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
                "-cp",
                jars.classPath()));
        command.addAll(List.of(mainAndArguments));
        return command;
    }

    /** Runs a command to its end and returns what it printed, which is in the exception if it fails. */
    public static String run(Path directory, List<String> command) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(String.join(" ", command) + " failed:\n" + output);
        }
        return output;
    }

    /** Where the program is on the PATH. */
    public static Optional<Path> installed(String program) {
        return Stream.of(System.getenv("PATH").split(":"))
                .map(directory -> Path.of(directory, program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    public static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(NEXT_PORT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
            RESERVED.add(new DatagramSocket(socket.getLocalSocketAddress()));
            return socket.getLocalPort();
        } catch (BindException taken) {
            return freePort();
        }
    }
}
