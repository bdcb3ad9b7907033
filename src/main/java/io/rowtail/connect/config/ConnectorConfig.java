package io.rowtail.connect.config;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.contract.Contract;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.selection.ApprovalScope;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.typing.TypeRules;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** The {@link Settings} of one connector, with their defaults worked out. */
public final class ConnectorConfig extends AbstractConfig {
    /** What the connector adds for each task. */
    public static final String TASK_ID = "task.id";

    public static final String TASK_COUNT = "task.count";

    private static final Set<String> NAME_LISTS =
            Set.of(Selection.KEY_COLUMNS, Settings.DELTA_COLUMNS, Settings.SNAPSHOT_REQUEST_TABLES);
    private static final String PRODUCER_LIMIT = "producer.override.max.request.size";
    private static final String PRODUCER_BUFFER = "producer.override.buffer.memory";

    /** The settings of the worker's producer that limit a record. */
    static final ConfigDef PRODUCER_LIMITS = new ConfigDef()
            .define(PRODUCER_LIMIT, ConfigDef.Type.INT, 1 << 20, ConfigDef.Importance.LOW, "")
            .define(PRODUCER_BUFFER, ConfigDef.Type.LONG, Long.MAX_VALUE, ConfigDef.Importance.LOW, "");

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
    public static Map<String, String> tidy(Map<String, String> properties) {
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

    public DatabaseListing databases() {
        return new DatabaseListing(this);
    }

    public TopicNames topics() {
        return new TopicNames(this);
    }

    public StreamSettings streams() {
        return new StreamSettings(this);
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
                () -> databases().present().stream().map(NamedDatabase::file).toList(),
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
                !given.containsKey(Settings.MISFIT_MODE) && namesRegistry()
                        ? TypeSettings.MisfitMode.FAIL
                        : choice(Settings.MISFIT_MODE, TypeSettings.MisfitMode.class));
    }

    private boolean namesRegistry() {
        return given.keySet().stream().anyMatch(key -> key.startsWith("value.converter.") && key.contains("registry"));
    }

    /** The producer holds a record to both of its limits before it compresses it. */
    public int recordMaxBytes() {
        AbstractConfig producer = new AbstractConfig(PRODUCER_LIMITS, given, false);
        long producerLimit = Math.min(producer.getInt(PRODUCER_LIMIT), producer.getLong(PRODUCER_BUFFER));
        return requireNonNullElse(getInt(Settings.RECORD_MAX_BYTES), (int) producerLimit);
    }

    public int maxBatchSize(boolean exactlyOnce) {
        return requireNonNullElse(getInt(Settings.MAX_BATCH_SIZE), exactlyOnce ? 16_384 : 2048);
    }

    public long transactionMaxBytes() {
        return requireNonNullElse(
                getLong(Settings.TRANSACTION_MAX_BYTES), Runtime.getRuntime().maxMemory() / 4);
    }

    private <E extends Enum<E>> E choice(String setting, Class<E> choices) {
        return Enum.valueOf(choices, getString(setting).toUpperCase(Locale.ROOT).replace('-', '_'));
    }
}
