package io.rowtail.connect.config;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.RowtailException;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.contract.Contract;
import io.rowtail.diff.RowChange.Operation;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.selection.ApprovalScope;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.selection.TriedSettings;
import io.rowtail.support.Names;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.TypeRules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** The {@link Settings} of one connector, with their defaults worked out. */
public final class ConnectorConfig extends AbstractConfig {
    /** What the connector adds for each task. */
    public static final String TASK_ID = "task.id";

    public static final String TASK_COUNT = "task.count";

    /** A pattern that matches nothing. */
    private static final String NO_TABLE = "(?!)";

    private static final Set<String> NAME_LISTS =
            Set.of(Selection.KEY_COLUMNS, Settings.DELTA_COLUMNS, Settings.SNAPSHOT_REQUEST_TABLES);
    private static final String PRODUCER_LIMIT = "producer.override.max.request.size";
    private static final String PRODUCER_BUFFER = "producer.override.buffer.memory";
    private static final int DEFAULT_PRODUCER_LIMIT = 1 << 20;

    private final Map<String, String> given;
    private @Nullable AgentSettings agent;
    private boolean isReadOnly;
    private @Nullable Contract draft;

    public ConnectorConfig(Map<String, String> properties) {
        super(Settings.definition(), tidy(properties), false);
        given = tidy(properties);
    }

    /** For a reader beside the connector. What it settles, it keeps to itself. */
    public static ConnectorConfig readOnly(Map<String, String> properties) {
        ConnectorConfig config = new ConnectorConfig(properties);
        config.isReadOnly = true;
        return config;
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

    public Map<String, String> given() {
        return given;
    }

    /** The settings that name tables or columns. */
    Map<String, String> namingSettings() {
        Map<String, String> naming = new HashMap<>(given);
        naming.keySet().removeIf(key -> !key.matches("(?is)(table|column|row)\\..*") && !NAME_LISTS.contains(key));
        return naming;
    }

    public String topicPrefix() {
        return getString(Settings.TOPIC_PREFIX);
    }

    public String connectorName() {
        return given.getOrDefault("name", topicPrefix());
    }

    public boolean isThreePhase() {
        return getString(Settings.CAPTURE_MODE).equalsIgnoreCase(Settings.THREE_PHASE);
    }

    public Optional<DatabaseGlob> glob() {
        return isFleet() ? Optional.of(DatabaseGlob.parse(getString(Settings.DATABASE_GLOB))) : Optional.empty();
    }

    public boolean isFleet() {
        return given.containsKey(Settings.DATABASE_GLOB);
    }

    public boolean usesAgent() {
        return given.containsKey(Settings.DATABASE_URL);
    }

    /** Always the same one, so that the agent knows all who use this configuration as one consumer. */
    public synchronized AgentSettings agent() {
        if (agent == null) {
            agent = new AgentSettings(this);
        }
        return agent;
    }

    public LocalSettings local() {
        return new LocalSettings(this);
    }

    /** The only one, or those that now match the glob. It may have to ask the agent. */
    public List<NamedDatabase> databases() {
        List<NamedDatabase> found = usesAgent() ? agent().databases() : local().databases();
        return isFleet() ? included(found) : found;
    }

    /** Those of {@link #databases}, and then the removed ones whose rows are to be deleted. */
    public List<NamedDatabase> databasesAndRemoved() {
        List<NamedDatabase> all = new ArrayList<>(databases());
        if (deletesRemoved()) {
            included(usesAgent() ? agent().removed() : local().removed())
                    .forEach(database -> all.add(database.asRemoved()));
        }
        return all;
    }

    public boolean deletesRemoved() {
        return getString(Settings.REMOVED_MODE).equalsIgnoreCase("delete");
    }

    private List<NamedDatabase> included(List<NamedDatabase> databases) {
        NamePatterns excluded = patterns(Settings.DATABASE_EXCLUDE);
        return databases.stream()
                .filter(database -> !isNamed(database, excluded))
                .toList();
    }

    /** With its namespace or without. */
    public boolean isNamed(NamedDatabase database, NamePatterns patterns) {
        String namespace = getString(Settings.NAMESPACE);
        return patterns.matches(database.name())
                || (!namespace.isEmpty() && patterns.matches(database.name().substring(namespace.length() + 1)));
    }

    /** @param path the file's name, or its path below the glob's fixed directory */
    NamedDatabase database(String path, Path file) {
        String namespace = namespace();
        String name = namespace.isEmpty() ? path : namespace + "/" + path;
        boolean tagged = isTagged();
        return new NamedDatabase(
                name, file, tagged, topicPrefix(name), Offsets.partition(topicPrefix(), tagged ? name : null), false);
    }

    /** What precedes the table in the names of a database's topics. */
    public String topicPrefix(String database) {
        return getBoolean(Settings.TOPIC_PER_DATABASE)
                ? Names.databasePrefix(topicPrefix(), delimiter(), database)
                : topicPrefix();
    }

    public String namespace() {
        return getString(Settings.NAMESPACE);
    }

    /** Whether records and offsets name their database. */
    boolean isTagged() {
        return isFleet() || !getString(Settings.NAMESPACE).isEmpty();
    }

    /** The same one for each of the connector's databases. An agent has it once the database is subscribed to. */
    public Contract contract(NamedDatabase database) {
        return guarded(
                usesAgent()
                        ? agent().client()
                                .contract(connectorName(), database.file().toString())
                        : local().contract());
    }

    private synchronized Contract guarded(Contract contract) {
        if (isReadOnly && draft == null) {
            draft = contract.draft();
        }
        return requireNonNullElse(draft, contract);
    }

    /** For the streams of one task. With an agent, it is the agent's own copy of the settings that hides. */
    public Selection selection() {
        ApprovalScope scope = new ApprovalScope(
                () -> guarded(local().contract()),
                ApprovalScope.OWN,
                () -> databases().stream().map(NamedDatabase::file).toList(),
                local()::tables,
                "%s");
        return new Selection(given, null, scope);
    }

    public int taskId() {
        return Integer.parseInt(given.getOrDefault(TASK_ID, "0"));
    }

    public int taskCount() {
        return Integer.parseInt(given.getOrDefault(TASK_COUNT, "1"));
    }

    public SnapshotMode snapshotMode() {
        return choice(Settings.SNAPSHOT_MODE, SnapshotMode.class);
    }

    public NameAdjustment adjustment(String setting) {
        return choice(setting, NameAdjustment.class);
    }

    public NamePatterns patterns(String setting) {
        return NamePatterns.parse(getString(setting));
    }

    /** What a database's stream delivers, here or at an agent. */
    public StreamOptions subscription(NamedDatabase database) {
        StreamOptions settings = new StreamOptions();
        settings.selection = Selection.among(given());
        settings.snapshotRequest =
                given.containsKey(Settings.SNAPSHOT_REQUEST_ID) ? getString(Settings.SNAPSHOT_REQUEST_ID) : null;
        NamePatterns requested = patterns(Settings.SNAPSHOT_REQUEST_DATABASES);
        settings.snapshotTables = requested.isEmpty() || isNamed(database, requested)
                ? getString(Settings.SNAPSHOT_REQUEST_TABLES)
                : NO_TABLE;
        settings.noticesRemoval = deletesRemoved();
        settings.removed = database.isRemoved();
        // 0 has a request served in one piece, since a delta is of no use before its row.
        settings.snapshotChunkRows = given.containsKey(Settings.DELTA_COLUMNS) ? 0 : getInt(Settings.CHUNK_SIZE);
        settings.skippedOperations = skippedOperations();
        settings.schemaChanges = getBoolean(Settings.SCHEMA_CHANGES);
        settings.purpose = ChangeFilter.Purpose.SINK;
        settings.announcesSnapshots = truncates(database);
        // Unless they are given, the agent's own limits apply.
        if (given().containsKey(Settings.JOURNAL_MAX_BYTES)) {
            settings.journalMaxBytes = getLong(Settings.JOURNAL_MAX_BYTES);
        }
        if (given().containsKey(Settings.DISK_RESERVE_BYTES)) {
            settings.diskReserveBytes = getLong(Settings.DISK_RESERVE_BYTES);
        }
        settings.keepOpen = getBoolean(Settings.KEEP_OPEN);
        settings.feeds = "connector " + connectorName();
        settings.memo = TriedSettings.of(namingSettings()).text();
        return settings;
    }

    public Set<Operation> skippedOperations() {
        return parseOperations(getString(Settings.SKIPPED_OPERATIONS));
    }

    /** Whether a snapshot empties each table first. On a shared topic that would remove other databases' rows. */
    public boolean truncates(NamedDatabase database) {
        return (!database.tagged() || getBoolean(Settings.TOPIC_PER_DATABASE))
                && Stream.of(getString(Settings.SKIPPED_OPERATIONS).split(",", -1))
                        .noneMatch(code -> code.strip().equalsIgnoreCase("t"));
    }

    public SignalSettings signals() {
        return new SignalSettings(given);
    }

    public TypeSettings types() {
        return new TypeSettings(
                choice(Settings.TYPE_MAPPING, TypeChoice.class),
                TypeRules.parse(getString(Settings.COLUMN_TYPES)),
                choice(Settings.DECIMAL_MODE, TypeSettings.DecimalMode.class),
                choice(Settings.BINARY_MODE, TypeSettings.BinaryMode.class),
                choice(Settings.TIME_MODE, TypeSettings.TimeMode.class),
                // A registry would refuse a misfit's schema, and so fail the task for all of its databases.
                !given.containsKey(Settings.MISFIT_MODE) && ColumnTypes.Policy.namesRegistry(given)
                        ? TypeSettings.MisfitMode.FAIL
                        : choice(Settings.MISFIT_MODE, TypeSettings.MisfitMode.class));
    }

    public String schemaName(String prefix, String table) {
        return adjustment(Settings.SCHEMA_ADJUSTMENT).schemaName(prefix, delimiter(), table);
    }

    public String topic(String prefix, String table) {
        String topic = Names.topic(prefix, delimiter(), table);
        if (transactionTopic().filter(other -> Names.collide(topic, other)).isPresent()) {
            throw new RowtailException(
                    "Table %s would share the topic %s with BEGIN and END records. Set %s to another name."
                            .formatted(table, topic, Settings.TRANSACTION_TOPIC));
        }
        return topic;
    }

    /** Empty without transaction metadata. */
    public Optional<String> transactionTopic() {
        return getBoolean(Settings.TRANSACTION_METADATA)
                ? Optional.of(topicPrefix() + delimiter() + getString(Settings.TRANSACTION_TOPIC))
                : Optional.empty();
    }

    public String heartbeatTopic() {
        return getString(Settings.HEARTBEAT_PREFIX) + delimiter() + topicPrefix();
    }

    /** The producer holds a record to both of its limits before it compresses it. */
    public int recordMaxBytes() {
        Object request = ConfigDef.parseType(PRODUCER_LIMIT, given.get(PRODUCER_LIMIT), ConfigDef.Type.INT);
        Object buffer = ConfigDef.parseType(PRODUCER_BUFFER, given.get(PRODUCER_BUFFER), ConfigDef.Type.LONG);
        long producerLimit = Math.min(
                requireNonNullElse((Integer) request, DEFAULT_PRODUCER_LIMIT),
                requireNonNullElse((Long) buffer, Long.MAX_VALUE));
        return requireNonNullElse(getInt(Settings.RECORD_MAX_BYTES), (int) producerLimit);
    }

    public int maxBatchSize(boolean exactlyOnce) {
        return requireNonNullElse(getInt(Settings.MAX_BATCH_SIZE), exactlyOnce ? 16_384 : 2048);
    }

    public long transactionMaxBytes() {
        return requireNonNullElse(
                getLong(Settings.TRANSACTION_MAX_BYTES), Runtime.getRuntime().maxMemory() / 4);
    }

    private String delimiter() {
        return getString(Settings.TOPIC_DELIMITER);
    }

    private <E extends Enum<E>> E choice(String setting, Class<E> choices) {
        return Enum.valueOf(choices, getString(setting).toUpperCase(Locale.ROOT).replace('-', '_'));
    }
}
