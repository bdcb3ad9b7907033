package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.rig.Project;
import io.rowtail.rig.Server;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PackagingIT {
    @Test
    void archiveHasTheConfluentHubLayout() throws Exception {
        String folder = folder();
        try (ZipFile archive = new ZipFile(Project.archive().toFile())) {
            List<String> names = archive.stream().map(ZipEntry::getName).toList();
            assertThat(names).allMatch(name -> name.startsWith(folder + "/"));
            assertThat(names)
                    .map(name -> name.substring(folder.length() + 1))
                    .contains(
                            "etc/sqlite-source.json",
                            "etc/worker.properties",
                            "etc/rowtail-agent.service",
                            "doc/docs/deployment.md",
                            "lib/" + folder + ".jar")
                    .noneMatch(name ->
                            name.matches("lib/(kafka|connect|slf4j|jetty|prometheus|junit|assertj|testcontainers).*"))
                    .filteredOn(name -> name.matches(".*\\.(jar|zip|class)"))
                    .as("what a worker loads")
                    .allMatch(name -> name.startsWith("lib/"));

            JsonNode manifest =
                    new ObjectMapper().readTree(archive.getInputStream(archive.getEntry(folder + "/manifest.json")));
            assertThat(manifest.path("name").asText() + "-"
                            + manifest.path("version").asText())
                    .isEqualTo(folder);
            assertThat(manifest.at("/owner/username").asText()).isEqualTo("rowtail");
            assertThat(LocalDate.parse(manifest.path("release_date").asText())).isAfter("2025-01-01");
        }
    }

    @Test
    void launcherWorksWhereverTheArchiveIsUnpacked(@TempDir Path directory) throws Exception {
        assumeTrue(Server.installed("unzip").isPresent(), "unzip is not installed");
        Server.run(directory, List.of("unzip", "-q", Project.archive().toString(), "-d", "any where"));
        String table = "CREATE TABLE users (id INTEGER PRIMARY KEY, plan TEXT); INSERT INTO users VALUES ";
        AppDatabase.create(directory.resolve("old.db"), table + "(1, 'free')").close();
        AppDatabase.create(directory.resolve("new.db"), table + "(1, 'pro')").close();

        String launcher = "any where/" + folder() + "/bin/rowtail";

        String output = Server.run(directory, List.of(launcher, "diff", "old.db", "new.db"));

        assertThat(output).isEqualTo("users UPDATE rowid=1  plan: 'free' → 'pro'\n");
        assertThat(Server.run(directory, List.of(launcher, "doctor", "new.db")))
                .as("a command that needs Kafka's libraries")
                .endsWith("Capture will work.\n");
        // Java 17 takes no archived class from a jar whose path has a space.
        Files.move(directory.resolve("any where"), directory.resolve("moved"));
        assertStartsFromArchivedClasses(directory, launcher.replace("any where", "moved"));
    }

    @Test
    void launcherOfTheCheckoutStartsFromArchivedClasses(@TempDir Path directory) throws Exception {
        assertStartsFromArchivedClasses(
                directory, Project.ROOT.resolve("bin/rowtail").toString());
    }

    private static void assertStartsFromArchivedClasses(Path directory, String launcher) throws Exception {
        String output = Server.run(directory, List.of("env", "JAVA_OPTS=-Xlog:class+load", launcher, "--version"));

        assertThat(output).contains("io.rowtail.cli.command.WatchCommand source: shared objects file");
    }

    @Test
    void composeFileIsValidAndPublishesOnlyOnLoopback() throws Exception {
        assumeTrue(Server.installed("docker-compose").isPresent(), "docker-compose is not installed");
        assertThat(Server.run(Project.ROOT, List.of("docker-compose", "config", "--services"))
                        .lines())
                .contains("kafka", "connect", "app", "register");
        assertThat(Files.readAllLines(Project.ROOT.resolve("docker-compose.yml")))
                .filteredOn(line -> line.matches(" *- \"?[^ ]*\\d}?:\\d+\"?"))
                .hasSize(2)
                .allMatch(port -> port.contains("127.0.0.1:"));
    }

    private static String folder() throws Exception {
        return Project.archive().getFileName().toString().replace(".zip", "");
    }
}
