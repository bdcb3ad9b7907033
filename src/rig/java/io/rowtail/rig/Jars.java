package io.rowtail.rig;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.apache.kafka.common.utils.Utils;

/** A server or plugin with its dependencies, which Maven copies into target/rig on first use. */
public enum Jars {
    BROKER("kafka", "kafka_2.13", "4.4.0"),
    CONNECT_4_4("kafka", "connect-runtime", "4.4.0"),
    CONNECT_3_9("kafka", "connect-runtime", "3.9.2"),
    DEBEZIUM_TRANSFORMS("debezium", "debezium-connect-plugins", "3.7.1.Final"),
    DEBEZIUM_POSTGRES("debezium", "debezium-connector-postgres", "3.7.1.Final"),
    DEBEZIUM_JDBC_SINK("debezium", "debezium-connector-jdbc", "3.5.0.Final");

    private final String profile;
    private final String artifact;
    private final String version;

    Jars(String profile, String artifact, String version) {
        this.profile = profile;
        this.artifact = artifact;
        this.version = version;
    }

    /** An entry for plugin.path: a directory whose one subdirectory holds the jars. */
    public synchronized Path pluginPath() throws IOException {
        Path cache = Files.createDirectories(Project.ROOT.resolve("target/rig"));
        Path lock = cache.resolve(artifact + "-" + version + ".lock");
        try (FileChannel channel = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock againstOtherTestJvms = channel.lock()) {
            return fetch(cache);
        }
    }

    private Path fetch(Path cache) throws IOException {
        Path directory = cache.resolve(artifact + "-" + version);
        if (!Files.exists(directory)) {
            // Renamed when whole, so that an interrupted download is never taken for a finished one.
            Path partial = cache.resolve(directory.getFileName() + ".partial");
            Utils.delete(partial.toFile());
            Server.run(
                    Project.ROOT,
                    List.of(
                            "./mvnw",
                            "--batch-mode",
                            "--quiet",
                            "--file=src/rig/pom.xml",
                            "-P" + profile,
                            "-Djars.artifact=" + artifact,
                            "-Djars.version=" + version,
                            "-DoutputDirectory=" + partial.resolve(artifact)));
            Files.move(partial, directory);
        }
        return directory;
    }

    public String classPath() throws IOException {
        return pluginPath().resolve(artifact) + "/*";
    }
}
