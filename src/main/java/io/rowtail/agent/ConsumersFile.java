package io.rowtail.agent;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.type.TypeReference;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.SecretFiles;
import io.rowtail.selection.Selection;
import io.rowtail.support.Names;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Reads the file of {@code --consumers}: a JSON object with an {@link Entry} under each consumer's name. */
final class ConsumersFile {
    record Issued(AccessToken token, Grant grant) {}

    static final class Entry {
        @JsonSetter(nulls = Nulls.FAIL)
        public String token = "";

        @JsonSetter(nulls = Nulls.FAIL)
        public List<String> databases = List.of("**");

        @JsonSetter(nulls = Nulls.FAIL)
        public Map<String, String> hide = Map.of();
    }

    private ConsumersFile() {}

    static List<Issued> read(Path file) {
        List<Issued> all = new ArrayList<>();
        Set<String> tokens = new HashSet<>();
        Set<String> names = new HashSet<>();
        entries(file).forEach((name, entry) -> {
            try {
                AccessToken token = new AccessToken(entry.token);
                if (!tokens.add(token.header()) || !names.add(Names.flatten(name))) {
                    throw new RowtailException("Another consumer has the same token or name. Give each its own.");
                }
                checkHiding(entry.hide);
                all.add(new Issued(
                        token, new Grant(Names.flatten(name), new Grant.NamedBy(entry.databases), entry.hide)));
            } catch (RowtailException e) {
                throw new RowtailException("In %s, the consumer %s: %s".formatted(file, name, e.getMessage()), e);
            }
        });
        return all;
    }

    private static void checkHiding(Map<String, String> settings) {
        Selection unused = new Selection(settings);
        if (!settings.keySet().stream().allMatch(Selection::isSetting)
                || settings.containsKey(Selection.KEY_COLUMNS)
                || settings.containsKey(Selection.SKIP_UNCHANGED)
                || settings.values().stream().anyMatch(String::isBlank)) {
            throw new RowtailException(
                    "hide takes the settings that --hide does, each with its patterns. Check their spelling.");
        }
    }

    private static Map<String, Entry> entries(Path file) {
        try {
            Map<String, Entry> entries =
                    ApiCall.STRICT.readValue(SecretFiles.read(file, "consumers"), new TypeReference<>() {});
            return Objects.requireNonNullElse(entries, Map.of());
        } catch (JacksonException e) {
            // The parser's own message can quote a token.
            throw new RowtailException(("%s is wrong near line %d. Write it as {\"NAME\": {\"token\": \"...\", "
                            + "\"databases\": [\"...\"], \"hide\": {\"SETTING\": \"...\"}}}, with each name once.")
                    .formatted(
                            file, e.getLocation() == null ? 1 : e.getLocation().getLineNr()));
        }
    }
}
