package io.rowtail.connect;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.RowChange.Operation;
import io.rowtail.mapping.Names;
import io.rowtail.schema.Table;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** The {@link Settings} of one connector, with their defaults worked out. */
final class ConnectorConfig extends AbstractConfig {
    /** What the connector adds for each task. */
    static final String TASK_ID = "task.id";

    static final String TASK_COUNT = "task.count";

    private static final String PRODUCER_LIMIT = "producer.override.max.request.size";
    private static final int DEFAULT_PRODUCER_LIMIT = 1 << 20;

    private final Map<String, String> given;

    ConnectorConfig(Map<String, String> properties) {
        super(Settings.definition(), tidy(properties), false);
        given = tidy(properties);
    }

    /** Drops blank values, as a form sends the empty fields too, and spells the names of the settings as defined. */
    static Map<String, String> tidy(Map<String, String> properties) {
        Map<String, String> given = new HashMap<>(properties);
        given.values().removeIf(value -> value == null || value.isBlank());
        Set<String> defined = Settings.definition().names();
        for (String key : List.copyOf(given.keySet())) {
            String name = Settings.spelling(key);
            if (defined.contains(name) && !given.containsKey(name)) {
                given.put(name, given.remove(key));
            }
        }
        return given;
    }

    static Set<Operation> parseOperations(String list) {
        Set<Operation> operations = EnumSet.noneOf(Operation.class);
        for (String code : list.toLowerCase(Locale.ROOT).split(",", -1)) {
            switch (code.strip()) {
                case "c" -> operations.add(Operation.INSERT);
                case "u" -> operations.add(Operation.UPDATE);
                case "d" -> operations.add(Operation.DELETE);
                case "t", "none", "" -> {}
                default ->
                    throw new RowtailException("'%s' is not one of c, u, d, t and none.".formatted(code.strip()));
            }
        }
        return operations;
    }

    Map<String, String> given() {
        return given;
    }

    String topicPrefix() {
        return getString(Settings.TOPIC_PREFIX);
    }

    String connectorName() {
        return given.getOrDefault("name", topicPrefix());
    }

    boolean isThreePhase() {
        return getString(Settings.CAPTURE_MODE).equalsIgnoreCase(Settings.THREE_PHASE);
    }

    Optional<DatabaseGlob> glob() {
        return isFleet() ? Optional.of(DatabaseGlob.parse(getString(Settings.DATABASE_GLOB))) : Optional.empty();
    }

    boolean isFleet() {
        return given.containsKey(Settings.DATABASE_GLOB);
    }

    /** The database of {@code database.path}. */
    Database onlyDatabase() {
        Path file = Path.of(getString(Settings.DATABASE_PATH)).toAbsolutePath();
        return database(String.valueOf(file.getFileName()), file);
    }

    /** @param path the file's name, or its path below the glob's fixed directory */
    Database database(String path, Path file) {
        String namespace = getString(Settings.NAMESPACE);
        String name = namespace.isEmpty() ? path : namespace + "/" + path;
        boolean tagged = isFleet() || !namespace.isEmpty();
        String prefix =
                getBoolean(Settings.TOPIC_PER_DATABASE) ? Names.databasePrefix(topicPrefix(), name) : topicPrefix();
        return new Database(name, file, tagged, prefix, Offsets.partition(topicPrefix(), tagged ? name : null));
    }

    Optional<Path> stateDirectory() {
        return Optional.ofNullable(given.get(Settings.STATE_DIR))
                .map(text -> Path.of(text.strip()).toAbsolutePath());
    }

    Path store(Database database) {
        String connector = connectorName();
        return stateDirectory()
                .map(directory -> directory.resolve(Names.flatten(connector)))
                .map(directory -> isFleet() ? directory.resolve(Names.flatten(database.name())) : directory)
                .orElseGet(() -> Databases.defaultStore(database.file(), connector));
    }

    int taskId() {
        return Integer.parseInt(given.getOrDefault(TASK_ID, "0"));
    }

    int taskCount() {
        return Integer.parseInt(given.getOrDefault(TASK_COUNT, "1"));
    }

    SnapshotMode snapshotMode() {
        return SnapshotMode.valueOf(getString(Settings.SNAPSHOT_MODE).toUpperCase(Locale.ROOT));
    }

    Adjustment adjustment(String setting) {
        return Adjustment.valueOf(getString(setting).toUpperCase(Locale.ROOT));
    }

    NamePatterns patterns(String setting) {
        return NamePatterns.parse(getString(setting));
    }

    /** Which changes to send. It is not asked about the rows of a snapshot. */
    Predicate<Change> changeFilter() {
        Set<Operation> skipped = parseOperations(getString(Settings.SKIPPED_OPERATIONS));
        boolean schemaChanges = getBoolean(Settings.SCHEMA_CHANGES);
        return change -> change instanceof RowChange row ? !skipped.contains(row.operation()) : schemaChanges;
    }

    Optional<String> snapshotRequest() {
        return Optional.of(getString(Settings.SNAPSHOT_REQUEST_ID)).filter(request -> !request.isEmpty());
    }

    Predicate<Table> requestedTables() {
        NamePatterns tables = patterns(Settings.SNAPSHOT_REQUEST_TABLES);
        return table -> tables.isEmpty() || tables.matches(table.name());
    }

    /** Empty without transaction metadata. */
    Optional<String> transactionTopic() {
        return getBoolean(Settings.TRANSACTION_METADATA)
                ? Optional.of(topicPrefix() + "." + getString(Settings.TRANSACTION_TOPIC))
                : Optional.empty();
    }

    int recordMaxBytes() {
        Object producerLimit = ConfigDef.parseType(PRODUCER_LIMIT, given.get(PRODUCER_LIMIT), ConfigDef.Type.INT);
        return requireNonNullElse(
                getInt(Settings.RECORD_MAX_BYTES), requireNonNullElse((Integer) producerLimit, DEFAULT_PRODUCER_LIMIT));
    }

    long transactionMaxBytes() {
        return requireNonNullElse(
                getLong(Settings.TRANSACTION_MAX_BYTES), Runtime.getRuntime().maxMemory() / 4);
    }
}
