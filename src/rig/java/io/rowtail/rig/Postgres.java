package io.rowtail.rig;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A throwaway PostgreSQL with logical decoding, run from the programs installed on this machine. */
public final class Postgres extends Server {
    public static final String USER = "postgres";
    public static final String MISSING = "PostgreSQL is not installed (on Debian: apt-get install postgresql)";

    /** PostgreSQL refuses to run as root. */
    private static final boolean AS_NOBODY = System.getProperty("user.name").equals("root");

    private final int port = freePort();
    private final String password = UUID.randomUUID().toString();

    Postgres(Home home) throws IOException {
        // Unlike KILL, QUIT also ends the backends and frees their shared memory.
        super(home, "QUIT");
        Files.writeString(directory.resolve("password"), password);
        if (AS_NOBODY) {
            run(directory, List.of("chown", "-R", "nobody", "."));
        }
        run(
                directory,
                program(
                        "initdb",
                        "--username=" + USER,
                        "--pwfile=password",
                        "--auth=scram-sha-256",
                        "--encoding=UTF8",
                        "--locale=C",
                        "--no-sync"));
    }

    /** One without a {@link Rig}, and so without the built archive, in a new folder of this directory. */
    public static Postgres startIn(Path directory) throws IOException {
        // Under root it runs as another account, which has to pass through.
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
        Path home = Files.createDirectory(directory.resolve("postgres"));
        Postgres postgres = new Postgres(new Home(home, directory.resolve("postgres.log")));
        postgres.start();
        return postgres;
    }

    public static boolean isInstalled() {
        return programs().isPresent();
    }

    public int port() {
        return port;
    }

    public String password() {
        return password;
    }

    public String url() {
        return "jdbc:postgresql://" + HOST + ":" + port + "/postgres";
    }

    /** What Debezium's JDBC sink needs to connect. */
    public Map<String, String> sinkSettings() {
        return Map.of("connection.url", url(), "connection.username", USER, "connection.password", password);
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url(), USER, password);
    }

    @Override
    List<String> command() {
        return program(
                "postgres",
                "--listen_addresses=" + HOST,
                "--port=" + port,
                "--unix_socket_directories=",
                "--wal_level=logical");
    }

    @Override
    boolean isReady(String output) {
        return output.contains("ready to accept connections");
    }

    private static List<String> program(String name, String... arguments) {
        List<String> command = new ArrayList<>();
        if (AS_NOBODY) {
            command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
        }
        Path programs = programs().orElseThrow(() -> new IllegalStateException(MISSING));
        command.addAll(List.of(programs.resolve(name).toString(), "-D", "data"));
        command.addAll(List.of(arguments));
        return command;
    }

    /** Debian keeps the server's programs off the PATH. */
    private static Optional<Path> programs() {
        Stream<Path> debian = Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                .flatMap(Stream::of)
                .map(version -> version.toPath().resolve("bin/initdb"))
                .filter(Files::isExecutable);
        return installed("initdb").or(debian::findFirst).map(Path::getParent);
    }
}
