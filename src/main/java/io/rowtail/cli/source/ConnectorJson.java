package io.rowtail.cli.source;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * A connector's JSON, as it is posted to Connect.
 *
 * @param name empty if the file has only the settings
 */
public record ConnectorJson(Path file, String name, JsonNode config) {
    public static ConnectorJson read(Path file) {
        try {
            JsonNode json = JsonMapper.builder()
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .build()
                    .readTree(file.toFile());
            return new ConnectorJson(file, json.path("name").asText(), json.has("config") ? json.get("config") : json);
        } catch (JacksonException e) {
            // The parser's own message can quote a password.
            throw new RowtailException("%s is not valid JSON, or has a name twice, near line %d. Correct it."
                    .formatted(
                            file, e.getLocation() == null ? 1 : e.getLocation().getLineNr()));
        } catch (IOException e) {
            throw new RowtailException("Cannot read %s.".formatted(e.getMessage()), e);
        }
    }

    /** Those that are not blank, and the connector's name among them. */
    public Map<String, String> settings() {
        if (!config.isObject() || config.valueStream().anyMatch(JsonNode::isContainerNode)) {
            throw new RowtailException(
                    "%s is not a connector's JSON. Give one object of settings, alone or as \"config\", and write each list as a string with commas."
                            .formatted(file));
        }
        Map<String, String> given = new HashMap<>(Map.of("name", name));
        config.forEachEntry((key, value) -> given.put(key.strip(), value.asText("")));
        given.values().removeIf(String::isBlank);
        return given;
    }
}
