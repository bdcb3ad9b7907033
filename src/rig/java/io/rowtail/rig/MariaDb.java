package io.rowtail.rig;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** A throwaway MariaDB, run from the programs installed on this machine. Its account has no password. */
public final class MariaDb extends Server {
    public static final String USER = "root";
    public static final String MISSING = "MariaDB is not installed (on Debian: apt-get install mariadb-server-core)";

    private static final Path PROGRAM = installed("mariadbd").orElse(Path.of("/usr/sbin/mariadbd"));

    private final int port = freePort();

    MariaDb(Home home) throws IOException {
        super(home, "KILL");
        Files.createDirectories(directory.resolve("data/replica"));
    }

    public static boolean isInstalled() {
        return Files.isExecutable(PROGRAM);
    }

    public String url() {
        return "jdbc:mariadb://" + HOST + ":" + port + "/replica";
    }

    /** The one that Debezium's sink brings. */
    public static Path driver() throws IOException {
        try (Stream<Path> files = Files.walk(Jars.DEBEZIUM_JDBC_SINK.pluginPath())) {
            return files.filter(file -> file.getFileName().toString().startsWith("mariadb-java-client"))
                    .findAny()
                    .orElseThrow();
        }
    }

    public Connection connect() throws IOException, SQLException {
        ClassLoader loader =
                new URLClassLoader(new URL[] {driver().toUri().toURL()}, ClassLoader.getPlatformClassLoader());
        Driver driver = ServiceLoader.load(Driver.class, loader).findFirst().orElseThrow();
        return driver.connect(url() + "?allowMultiQueries=true&user=" + USER, new Properties());
    }

    @Override
    List<String> command() {
        return List.of(
                PROGRAM.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + directory.resolve("data"),
                "--socket=socket",
                "--bind-address=" + HOST,
                "--port=" + port,
                "--skip-grant-tables",
                "--character-set-server=utf8mb4",
                "--innodb-log-file-size=8M",
                "--innodb-flush-log-at-trx-commit=0");
    }

    @Override
    boolean isReady(String output) {
        return output.contains("ready for connections");
    }
}
