package io.rowtail.cli.doctor;

import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.config.Validation;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.Selection;
import io.rowtail.typing.ColumnTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The settings that the doctor goes by, as the connector's own code reads and checks them. That code needs Kafka's
 * libraries, which most commands lack, so the command's class names none of it.
 */
final class ConnectorSettings {
    private final Map<String, String> given;
    private final Validation validation;
    private final ConnectorConfig config;
    private final List<String> unfilled;

    ConnectorSettings(Map<String, String> written) {
        given = ConnectorConfig.tidy(written);
        Map<String, String> whole = new HashMap<>(given);
        // The command line can stand in for these two.
        whole.putIfAbsent(Settings.TOPIC_PREFIX, "prefix");
        if (!given.containsKey(Settings.DATABASE_GLOB) && !given.containsKey(Settings.DATABASE_URL)) {
            whole.putIfAbsent(Settings.DATABASE_PATH, "database");
        }
        validation = new Validation(whole);
        config = validation.soundPart();
        unfilled = validation.problems().stream()
                .map(NameCheck.Problem::setting)
                .filter(this::isProvided)
                .distinct()
                .map(Mask::withoutSalt)
                .toList();
    }

    /** The settings that cannot be checked before the worker has filled them in. */
    List<String> unfilled() {
        return unfilled;
    }

    /** What a new connector would be refused for, as far as the settings alone show. */
    List<String> mistakes() {
        return validation.problems().stream()
                .filter(problem -> !isProvided(problem.setting()))
                .map(problem -> Mask.withoutSalt(problem.setting()) + ": " + problem.message())
                .toList();
    }

    /** Also what it would be refused for with these tables. */
    List<String> mistakes(DatabaseSchema schema) {
        validation.against(schema);
        return mistakes();
    }

    /** Whether the value comes from one of Kafka's config providers. */
    private boolean isProvided(String setting) {
        return given.getOrDefault(setting, "").contains("${");
    }

    Optional<String> get(String name) {
        return Optional.ofNullable(given.get(name)).map(String::strip);
    }

    Optional<String> name() {
        return get("name").or(() -> get(Settings.TOPIC_PREFIX));
    }

    /** Whether a fleet passes over the database with this path. */
    boolean excludes(String path) {
        return config.databases().excludes(path);
    }

    ColumnTypes.Policy policy() {
        return config.types().policy(new Selection(config.given()));
    }

    /** The selection without the table lists, which are scope and hide no column's name. */
    Selection secrets() {
        Map<String, String> secrets = new HashMap<>(config.given());
        secrets.keySet().removeAll(List.of(Selection.TABLE_INCLUDE, Selection.TABLE_EXCLUDE));
        return new Selection(secrets);
    }

    long recordMaxBytes() {
        return config.recordMaxBytes();
    }
}
