package io.rowtail.cli.doctor;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.rowtail.RowtailException;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.NameQuery.Lookup;
import io.rowtail.selection.RowFilter;
import io.rowtail.selection.Selection;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.TypeRules;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The settings in a connector's JSON that decide what the doctor says. It checks no others. */
public record ConnectorSettings(Map<String, String> given) {
    public static ConnectorSettings read(Path file) {
        JsonNode json = readJson(file);
        JsonNode config = json.has("config") ? json.get("config") : json;
        if (!config.isObject() || config.valueStream().anyMatch(JsonNode::isContainerNode)) {
            throw new RowtailException(
                    "%s is not a connector's JSON. Give one object of settings, alone or as \"config\", and write each list as a string with commas."
                            .formatted(file));
        }
        Map<String, String> given =
                new HashMap<>(Map.of("name", json.path("name").asText()));
        config.properties()
                .forEach(setting ->
                        given.put(setting.getKey().strip(), setting.getValue().asText("")));
        given.values().removeIf(String::isBlank);
        return new ConnectorSettings(given);
    }

    /** As the source connector reads them: its own settings in any letter case, but for masks and row filters. */
    ConnectorSettings ofSource() {
        Map<String, String> own = new HashMap<>();
        given.forEach((name, text) -> {
            String lowerCase = name.toLowerCase(Locale.ROOT);
            own.put(Mask.isSetting(lowerCase) || RowFilter.isSetting(lowerCase) ? name : lowerCase, text);
        });
        return new ConnectorSettings(own);
    }

    /** What a new connector would be refused for, among the settings that name tables and columns. */
    List<String> mistakes(DatabaseSchema schema) {
        List<NameCheck.Problem> found = new ArrayList<>();
        List<Lookup> lookups = new ArrayList<>();
        new TreeMap<>(given).forEach((name, text) -> {
            Lookup.of(name, text).ifPresent(lookups::add);
            if (Selection.looksLikeFilter(name.toLowerCase(Locale.ROOT)) && !Selection.isSetting(name)) {
                found.add(new NameCheck.Problem(name, "Rowtail has no such setting. Correct or remove it."));
            }
        });
        TypeRules rules = policy().rules();
        rules.byName().stream()
                .flatMap(rule -> rule.names().patterns().stream())
                .forEach(name -> lookups.add(new Lookup(TypeRules.SETTING, NameQuery.Kind.COLUMNS, name.pattern())));
        found.addAll(schema.check(new NameQuery(Selection.among(given), lookups, true))
                .problems());
        List<String> declared = schema.tables().stream()
                .flatMap(table -> table.columns().stream())
                .map(TypeRules::declaration)
                .toList();
        rules.byDeclaration().stream()
                .flatMap(rule -> rule.names().unknown(declared).stream())
                .forEach(name -> found.add(new NameCheck.Problem(
                        TypeRules.SETTING, "There is no table.column or declared type '%s'.".formatted(name))));
        return found.stream()
                .map(problem -> problem.setting().replaceFirst("(?is)(salt).*", "$1") + ": " + problem.message())
                .toList();
    }

    Optional<String> get(String name) {
        return Optional.ofNullable(given.get(name)).map(String::strip);
    }

    Optional<String> name() {
        return get("name").or(() -> get("topic.prefix"));
    }

    /** Whether a fleet passes over the database with this path, which may be named with its namespace. */
    boolean excludes(String path) {
        NamePatterns excluded = NamePatterns.parse(get("database.exclude.list").orElse(""));
        return excluded.matches(path)
                || get("database.namespace")
                        .filter(space -> excluded.matches(space + "/" + path))
                        .isPresent();
    }

    ColumnTypes.Policy policy() {
        TypeChoice mapping = switch (get("type.mapping").orElse("declared").toLowerCase(Locale.ROOT)) {
            case "declared" -> TypeChoice.DECLARED;
            case "stored" -> TypeChoice.STORED;
            default -> throw new RowtailException("type.mapping must be declared or stored.");
        };
        TypeRules rules = TypeRules.parse(get(TypeRules.SETTING).orElse(""));
        boolean compatible = get("misfit.handling.mode")
                .map(mode -> !mode.equalsIgnoreCase("keep"))
                .orElse(ColumnTypes.Policy.namesRegistry(given));
        return new ColumnTypes.Policy(new Selection(given), mapping, rules, compatible);
    }

    /** The selection without the table lists, which are scope and hide no column's name. */
    Selection secrets() {
        Map<String, String> secrets = new HashMap<>(given);
        secrets.keySet().removeAll(List.of(Selection.TABLE_INCLUDE, Selection.TABLE_EXCLUDE));
        return new Selection(secrets);
    }

    long recordMaxBytes() {
        String limit = get("record.max.bytes")
                .or(() -> get("producer.override.max.request.size"))
                .orElse("1048576");
        if (!limit.matches("\\d{1,10}")) {
            throw new RowtailException("record.max.bytes and producer.override.max.request.size must be numbers.");
        }
        return Long.parseLong(limit);
    }

    public static JsonNode readJson(Path file) {
        try {
            return JsonMapper.builder()
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .build()
                    .readTree(file.toFile());
        } catch (JacksonException e) {
            // The parser's own message can quote a password.
            throw new RowtailException("%s is not valid JSON, or has a name twice, near line %d. Correct it."
                    .formatted(
                            file, e.getLocation() == null ? 1 : e.getLocation().getLineNr()));
        } catch (IOException e) {
            throw new RowtailException("Cannot read %s.".formatted(e.getMessage()), e);
        }
    }
}
