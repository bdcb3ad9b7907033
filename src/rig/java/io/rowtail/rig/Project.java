package io.rowtail.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;

/** The files of this checkout that users get. The rig runs on them, so that they are tested too. */
public final class Project {
    public static final Path ROOT = Path.of(System.getProperty("basedir", "")).toAbsolutePath();
    static final ObjectMapper JSON = new ObjectMapper();
    private static final Pattern JSON_BLOCK = Pattern.compile("```json\n(.*?)```", Pattern.DOTALL);

    private Project() {}

    /** The plugin archive of the latest build. */
    public static Path archive() throws IOException {
        try (DirectoryStream<Path> archives = Files.newDirectoryStream(ROOT.resolve("target"), "rowtail-*.zip")) {
            return StreamSupport.stream(archives.spliterator(), false)
                    .max(Comparator.comparingLong(archive -> archive.toFile().lastModified()))
                    .orElseThrow(() -> new IOException("There is no archive in target/. Run ./mvnw package."));
        }
    }

    /** The settings of config/sqlite-source.json. */
    public static Map<String, String> connectorSettings() throws IOException {
        return settings(JSON.readTree(ROOT.resolve("config/sqlite-source.json").toFile()));
    }

    /** The settings of the connector that has this name in an example in docs/deployment.md. */
    public static Map<String, String> documentedSettings(String name) throws IOException {
        Matcher examples = JSON_BLOCK.matcher(Files.readString(ROOT.resolve("docs/deployment.md")));
        while (examples.find()) {
            JsonNode example = JSON.readTree(examples.group(1));
            if (example.path("name").asText().equals(name)) {
                return settings(example);
            }
        }
        throw new IOException("docs/deployment.md has no connector named " + name);
    }

    private static Map<String, String> settings(JsonNode connector) {
        Map<String, String> settings = new HashMap<>();
        connector.required("config").forEachEntry((key, value) -> settings.put(key, value.textValue()));
        return settings;
    }

    static Properties workerProperties() throws IOException {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(ROOT.resolve("config/worker.properties"), UTF_8)) {
            properties.load(reader);
        }
        return properties;
    }
}
