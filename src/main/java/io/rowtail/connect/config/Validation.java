package io.rowtail.connect.config;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.NameQuery.Lookup;
import io.rowtail.selection.RowFilter;
import io.rowtail.selection.Selection;
import io.rowtail.selection.TriedSettings;
import io.rowtail.typing.TypeRules;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigValue;

/** Finds every mistake in a configuration, and files it under the setting that has to change. */
public final class Validation {

    /**
     * The settings whose names have to exist. Those that a task has run with need not: a standalone worker validates at each
     * start, and must not exit because a table has been dropped.
     */
    private final Set<String> untried = new HashSet<>();

    private final Map<String, String> given;
    private final Map<String, ConfigValue> values = new LinkedHashMap<>();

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
            } else if (RowFilter.isSetting(key)) {
                check(key, () -> RowFilter.check(key, text));
                if (is(Settings.CAPTURE_MODE, Settings.THREE_PHASE)) {
                    report(key, "Three-phase capture has no row filters. Remove them, or capture from the WAL.");
                }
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
        new SignalSettings(given).check(this::report);
        ConnectorConfig.PRODUCER_LIMITS
                .validate(given)
                .forEach(limit -> limit.errorMessages().forEach(why -> report(limit.name(), why)));
        notBoth(Settings.DATABASE_PATH, Settings.DATABASE_GLOB);
        notBoth(Selection.TABLE_INCLUDE, Selection.TABLE_EXCLUDE);
        notBoth(Selection.COLUMN_INCLUDE, Selection.COLUMN_EXCLUDE);
        if (is(Settings.CAPTURE_MODE, Settings.THREE_PHASE) && is(Settings.SNAPSHOT_MODE, "initial_only")) {
            report(
                    Settings.SNAPSHOT_MODE,
                    "A three-phase snapshot holds only the stable rows, and the changeset after it the newer ones. Use initial.");
        }
        for (String list : List.of(Settings.SNAPSHOT_REQUEST_TABLES, Settings.SNAPSHOT_REQUEST_DATABASES)) {
            if (given.containsKey(list) && !given.containsKey(Settings.SNAPSHOT_REQUEST_ID)) {
                report(Settings.SNAPSHOT_REQUEST_ID, "Set this to any new text to have %s sent again.".formatted(list));
            }
        }
        if (is(Settings.REMOVED_MODE, "delete")
                && (!given.containsKey(Settings.DATABASE_GLOB)
                        || is(Settings.CAPTURE_MODE, Settings.THREE_PHASE)
                        || is(Settings.SNAPSHOT_MODE, "initial_only"))) {
            report(
                    Settings.REMOVED_MODE,
                    "Deletes are made from the stores of a fleet that is followed. Use database.glob, capture.mode=wal "
                            + "and a snapshot.mode that goes on after the snapshot, or remove this setting.");
        }
    }

    public List<ConfigValue> values() {
        return List.copyOf(values.values());
    }

    /** The configuration, unless a mistake was found. */
    public ConnectorConfig orThrow() {
        List<NameCheck.Problem> problems = problems();
        if (!problems.isEmpty()) {
            throw new ConfigException(Mask.withoutSalt(problems.get(0).setting()) + ": "
                    + problems.get(0).message());
        }
        return new ConnectorConfig(given);
    }

    public List<NameCheck.Problem> problems() {
        return values.values().stream()
                .flatMap(value ->
                        value.errorMessages().stream().map(message -> new NameCheck.Problem(value.name(), message)))
                .toList();
    }

    /** The settings that have passed so far. */
    public ConnectorConfig soundPart() {
        Map<String, String> sound = new HashMap<>(given);
        sound.keySet().removeIf(key -> values.containsKey(key) && failed(key));
        sound.putIfAbsent(Settings.TOPIC_PREFIX, "prefix");
        return new ConnectorConfig(sound);
    }

    /** Also checks the names in the settings against tables that the caller has read, as for a new connector. */
    public void against(DatabaseSchema schema) {
        ConnectorConfig config = soundPart();
        untried.addAll(config.given().keySet());
        review(config, schema.check(query(config)));
    }

    /** Also looks at the databases, using the settings that have passed so far. */
    public Validation againstDatabases() {
        ConnectorConfig config = soundPart();
        untried.addAll(config.given().keySet());
        if (given.containsKey(Settings.DATABASE_URL)) {
            if (AgentValidation.SETTINGS.stream().noneMatch(this::failed)) {
                inspect(config);
            }
        } else if (config.isFleet()) {
            inspect(config);
            config.local()
                    .ownStateDirectory()
                    .ifPresent(own -> check(Settings.STATE_DIR, () -> Databases.checkStore(own)));
        } else if (config.given().containsKey(Settings.DATABASE_PATH) && inspect(config) && !config.isThreePhase()) {
            NamedDatabase only = config.databases().present().get(0);
            check(Settings.STATE_DIR, () -> Databases.checkStore(config.local().store(only)));
        }
        return this;
    }

    /** Checks the settings against some of the databases, here or at the agent. Returns whether it could. */
    private boolean inspect(ConnectorConfig config) {
        String culprit = Settings.DATABASE_URL;
        try {
            if (config.usesAgent()) {
                noteUsed(config.agent().used(), config);
            }
            culprit = config.isFleet() ? Settings.DATABASE_GLOB : Settings.DATABASE_PATH;
            List<NamedDatabase> some = config.databases().present().stream()
                    .filter(database -> !config.isFleet() || database.hasReadableName())
                    .limit(Messages.Check.MAX_DATABASES)
                    .toList();
            if (!config.usesAgent()) {
                some.forEach(database ->
                        DatabaseMarks.of(config, database).ifPresent(marks -> noteUsed(marks.used(), config)));
            }
            try {
                NameQuery query = query(config);
                review(
                        config,
                        config.usesAgent()
                                ? config.agent().check(some, query)
                                : config.local().check(some, query));
                return true;
            } catch (RetriableException e) {
                // The task waits for a lock. But a name that has never been checked could be a misspelt exclusion.
                if (!untried.isEmpty()) {
                    throw e;
                }
            }
        } catch (RowtailException e) {
            report(AgentValidation.culprit(e).orElse(culprit), String.valueOf(e.getMessage()));
        }
        return false;
    }

    private void noteUsed(TriedSettings used, ConnectorConfig config) {
        untried.retainAll(used.untried(config.namingSettings()).keySet());
    }

    private NameQuery query(ConnectorConfig config) {
        List<Lookup> lookups = config.given().entrySet().stream()
                .filter(setting -> untried.contains(setting.getKey()))
                .flatMap(setting -> lookups(setting.getKey(), setting.getValue()))
                .toList();
        return new NameQuery(Selection.among(config.given()), lookups, true);
    }

    private static Stream<Lookup> lookups(String key, String text) {
        return switch (key) {
            case Settings.SNAPSHOT_REQUEST_TABLES -> Stream.of(new Lookup(key, NameQuery.Kind.TABLES, text));
            case Settings.DELTA_COLUMNS -> Stream.of(new Lookup(key, NameQuery.Kind.COLUMNS, text));
            case Settings.COLUMN_TYPES ->
                TypeRules.parse(text).byName().stream()
                        .flatMap(rule -> rule.names().patterns().stream())
                        .map(name -> new Lookup(key, NameQuery.Kind.COLUMNS, name.pattern()));
            default -> Lookup.of(key, text).stream();
        };
    }

    /** Reports what the check has found, and goes on with those that need only the tables that are sent. */
    private void review(ConnectorConfig config, DatabaseSchema.Checked checked) {
        checked.problems().forEach(problem -> report(problem.setting(), problem.message()));
        List<Table> tables = checked.schema().tables();
        if (untried.contains(Settings.COLUMN_TYPES) && !tables.isEmpty()) {
            checkDeclaredTypes(config.types().rules(), tables);
        }
        Predicate<Table> isSent = new Selection(config.given())::captures;
        check(Selection.TABLE_INCLUDE, () -> checked.schema().checkChoice(isSent));
        if (!config.getBoolean(Settings.TOPIC_PER_DATABASE)) {
            for (Table table : tables.stream().filter(isSent).toList()) {
                check(Settings.TRANSACTION_TOPIC, () -> config.topics().ofTable(config.topicPrefix(), table.name()));
            }
        }
    }

    private void checkDeclaredTypes(TypeRules rules, List<Table> tables) {
        List<String> declared = tables.stream()
                .flatMap(table -> table.columns().stream())
                .map(TypeRules::declaration)
                .toList();
        rules.byDeclaration().stream()
                .flatMap(rule -> rule.names().unknown(declared).stream())
                .forEach(name -> report(
                        Settings.COLUMN_TYPES,
                        "There is no table.column or declared type '%1$s'; if it is yet to be used, write (%1$s)."
                                .formatted(name)));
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
