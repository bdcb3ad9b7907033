package io.rowtail.connect.config;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.PatternCheck;
import io.rowtail.selection.Selection;
import io.rowtail.threephase.ThreePhase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigValue;

/** Finds every mistake in a configuration, and files it under the setting that has to change. */
public final class Validation {
    /** How many databases of a fleet are searched for the names that the settings mention. */
    private static final int FLEET_SAMPLE = 50;

    /**
     * The settings whose names have to exist. Those that a task has run with need not: a standalone worker validates at each
     * start, and must not exit because a table has been dropped.
     */
    private final Set<String> untried = new HashSet<>();

    private final Map<String, String> given;
    private final Map<String, ConfigValue> values = new LinkedHashMap<>();
    /** What the databases have besides the tables that can be captured, each with what to say about it. */
    private final Map<String, String> uncapturable = new HashMap<>();

    /** Checks what needs no file. */
    public Validation(Map<String, String> properties) {
        given = ConnectorConfig.tidy(properties);
        for (ConfigValue value : Settings.definition().validate(given)) {
            // ConfigDef also runs the validator on a value that it found missing or could not parse.
            if (value.errorMessages().size() > 1) {
                value.errorMessages().subList(1, value.errorMessages().size()).clear();
            }
            values.put(value.name(), value);
        }
        given.forEach((key, text) -> {
            if (Mask.isSetting(key)) {
                check(key, () -> Mask.parse(key));
                check(key, () -> NamePatterns.parse(text));
            }
        });
        UnknownSettings.in(given)
                .forEach(key -> UnknownSettings.refusal(key, given).ifPresent(why -> report(key, why)));
        if (!given.containsKey(Settings.DATABASE_PATH)
                && !given.containsKey(Settings.DATABASE_GLOB)
                && !given.containsKey(Settings.DATABASE_URL)) {
            report(
                    Settings.DATABASE_PATH,
                    "Set database.path, database.glob for several databases, or database.url for an agent.");
        }
        AgentValidation.checkSettings(given, this::report);
        notBoth(Settings.DATABASE_PATH, Settings.DATABASE_GLOB);
        notBoth(Selection.TABLE_INCLUDE, Selection.TABLE_EXCLUDE);
        notBoth(Selection.COLUMN_INCLUDE, Selection.COLUMN_EXCLUDE);
        if (is(Settings.CAPTURE_MODE, Settings.THREE_PHASE) && is(Settings.SNAPSHOT_MODE, "initial_only")) {
            report(
                    Settings.SNAPSHOT_MODE,
                    "A three-phase snapshot holds only the stable rows, and the changeset after it the newer ones. Use initial.");
        }
        if (given.containsKey(Settings.SNAPSHOT_REQUEST_TABLES) && !given.containsKey(Settings.SNAPSHOT_REQUEST_ID)) {
            report(
                    Settings.SNAPSHOT_REQUEST_ID,
                    "Set this to any new text to have snapshot.request.tables sent again.");
        }
    }

    public List<ConfigValue> values() {
        return List.copyOf(values.values());
    }

    /** The configuration, unless a mistake was found. */
    public ConnectorConfig orThrow() {
        for (ConfigValue value : values.values()) {
            if (!value.errorMessages().isEmpty()) {
                throw new ConfigException(
                        value.name() + ": " + value.errorMessages().get(0));
            }
        }
        return new ConnectorConfig(given);
    }

    /** Also looks at the databases, using the settings that have passed so far. */
    public Validation againstDatabases() {
        Map<String, String> sound = new HashMap<>(given);
        sound.keySet().removeIf(key -> values.containsKey(key) && failed(key));
        sound.putIfAbsent(Settings.TOPIC_PREFIX, "prefix");
        ConnectorConfig config = new ConnectorConfig(sound);
        untried.addAll(config.given().keySet());
        List<Table> tables = new ArrayList<>();
        if (given.containsKey(Settings.DATABASE_URL)) {
            if (AgentValidation.SETTINGS.stream().noneMatch(this::failed)) {
                List<Messages.DatabaseSchema> schemas =
                        AgentValidation.inspect(config, FLEET_SAMPLE, untried, this::report);
                schemas.forEach(schema -> tables.addAll(schema.tables()));
                schemas.forEach(schema -> uncapturable.putAll(schema.refusals()));
                if (!schemas.isEmpty()) {
                    checkTables(config, tables);
                }
            }
        } else if (config.isFleet()) {
            check(Settings.DATABASE_GLOB, () -> inspectFleet(config, tables));
            config.ownStateDirectory().ifPresent(own -> check(Settings.STATE_DIR, () -> Databases.checkStore(own)));
            if (!tables.isEmpty()) {
                checkTables(config, tables);
            }
        } else if (sound.containsKey(Settings.DATABASE_PATH)) {
            NamedDatabase database = config.databases().get(0);
            noteUntried(config, database);
            try {
                tables.addAll(
                        config.isThreePhase()
                                ? ThreePhase.tables(database.file())
                                : Databases.checkCapturable(database.file()).tables());
            } catch (RowtailException e) {
                // The task waits for a lock. But a name that has never been checked could be a misspelt exclusion.
                if (e instanceof RetriableException && untried.isEmpty()) {
                    return this;
                }
                report(Settings.DATABASE_PATH, String.valueOf(e.getMessage()));
            }
            if (!failed(Settings.DATABASE_PATH)) {
                if (!config.isThreePhase()) {
                    check(Settings.STATE_DIR, () -> Databases.checkStore(config.store(database)));
                }
                findUncapturable(config, database.file());
                checkTables(config, tables);
            }
        }
        return this;
    }

    private void inspectFleet(ConnectorConfig config, List<Table> tables) {
        config.databases().stream()
                .filter(NamedDatabase::hasReadableName)
                .limit(FLEET_SAMPLE)
                .forEach(database -> {
                    noteUntried(config, database);
                    tables.addAll(tablesIfReadable(config, database));
                    findUncapturable(config, database.file());
                });
    }

    private void findUncapturable(ConnectorConfig config, Path file) {
        try {
            DatabaseInfo info = Databases.inspect(file);
            uncapturable.putAll(info.refusals());
            if (config.isThreePhase()) {
                info.tables()
                        .forEach(table -> uncapturable.put(
                                table.name(),
                                table.name()
                                        + " is not a three-phase table. Convert it with rowtail three-phase setup."));
            }
        } catch (RowtailException e) {
            // The names only make a message more exact, and a file that this worker follows in three phases is refused.
        }
    }

    private void noteUntried(ConnectorConfig config, NamedDatabase database) {
        DatabaseMarks.of(config, database).ifPresent(marks -> untried.retainAll(marks.untried(config)));
    }

    /** A broken file stops only itself, and the task reports it. */
    private static List<Table> tablesIfReadable(ConnectorConfig config, NamedDatabase database) {
        try {
            return config.isThreePhase()
                    ? ThreePhase.tables(database.file())
                    : Databases.inspect(database.file()).tables();
        } catch (RowtailException e) {
            return List.of();
        }
    }

    private void checkTables(ConnectorConfig config, List<Table> found) {
        List<Table> tables = found.stream().distinct().toList();
        tables.forEach(table -> uncapturable.remove(table.name()));
        PatternCheck names = new PatternCheck(tables, uncapturable);
        config.given().forEach((key, text) -> {
            if (!untried.contains(key)) {
                return;
            }
            List<String> problems = switch (Mask.isSetting(key) ? Selection.COLUMN_EXCLUDE : key) {
                case Selection.TABLE_INCLUDE, Selection.TABLE_EXCLUDE, Settings.SNAPSHOT_REQUEST_TABLES ->
                    names.ofTables(NamePatterns.parse(text));
                case Selection.COLUMN_EXCLUDE -> names.ofHiddenColumns(NamePatterns.parse(text));
                case Selection.COLUMN_INCLUDE, Settings.DELTA_COLUMNS -> names.ofColumns(NamePatterns.parse(text));
                case Selection.KEY_COLUMNS ->
                    Selection.parseKeys(text).stream()
                            .flatMap(rule -> names.ofKey(rule).stream())
                            .toList();
                case Settings.COLUMN_TYPES -> typeProblems(TypeRules.parse(text), names, tables);
                default -> List.of();
            };
            problems.forEach(problem -> report(key, problem));
        });
        Selection selection = new Selection(config.given());
        check(
                Selection.TABLE_INCLUDE,
                () -> Databases.checkChoice(
                        tables.stream().filter(selection::captures).toList()));
        for (Table table : tables) {
            if (selection.captures(table)) {
                check(keyCulprit(config, selection, table), () -> selection.key(table));
                if (!config.getBoolean(Settings.TOPIC_PER_DATABASE)) {
                    check(Settings.TRANSACTION_TOPIC, () -> config.topic(config.topicPrefix(), table.name()));
                }
            }
        }
    }

    private static List<String> typeProblems(TypeRules rules, PatternCheck names, List<Table> tables) {
        List<String> declared = tables.stream()
                .flatMap(table -> table.columns().stream())
                .map(TypeRules::declaration)
                .toList();
        List<String> problems = new ArrayList<>();
        rules.byName().forEach(rule -> problems.addAll(names.ofColumns(rule.names())));
        rules.byDeclaration().stream()
                .flatMap(rule -> rule.names().unknown(declared).stream())
                .forEach(name -> problems.add(
                        "There is no table.column or declared type '%1$s'; if it is yet to be used, write (%1$s)."
                                .formatted(name)));
        return problems;
    }

    /** The setting to blame if a table's key is refused. */
    private static String keyCulprit(ConnectorConfig config, Selection selection, Table table) {
        Optional<Column> hidden = table.key().stream()
                .filter(column -> !selection.hasCustomKey(table) && !selection.tellsApart(table, column))
                .findFirst();
        if (hidden.isEmpty()) {
            return Selection.KEY_COLUMNS;
        }
        String column = Selection.qualified(table, hidden.get());
        return config.given().keySet().stream()
                .filter(key -> Mask.isSetting(key) || key.equals(Selection.COLUMN_EXCLUDE))
                .filter(key ->
                        NamePatterns.parse(config.given().getOrDefault(key, "")).matches(column))
                .findFirst()
                .orElse(Selection.COLUMN_INCLUDE);
    }

    private boolean is(String key, String choice) {
        return given.getOrDefault(key, "").strip().equalsIgnoreCase(choice);
    }

    private void notBoth(String first, String second) {
        if (given.containsKey(first) && given.containsKey(second)) {
            report(second, "Set %s or %s, not both.".formatted(first, second));
        }
    }

    private void check(String key, Runnable check) {
        try {
            check.run();
        } catch (RowtailException e) {
            report(key, String.valueOf(e.getMessage()));
        }
    }

    private boolean failed(String key) {
        return !value(key).errorMessages().isEmpty();
    }

    private void report(String key, String message) {
        if (!value(key).errorMessages().contains(message)) {
            value(key).addErrorMessage(message);
        }
    }

    private ConfigValue value(String key) {
        return values.computeIfAbsent(key, ConfigValue::new);
    }
}
