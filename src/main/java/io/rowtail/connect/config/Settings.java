package io.rowtail.connect.config;

import static io.rowtail.connect.config.Validators.DELIMITER;
import static io.rowtail.connect.config.Validators.GLOB;
import static io.rowtail.connect.config.Validators.PATH;
import static io.rowtail.connect.config.Validators.PATTERNS;
import static io.rowtail.connect.config.Validators.TOPIC;
import static io.rowtail.connect.config.Validators.TOPIC_NAME;
import static io.rowtail.connect.config.Validators.atLeast;
import static io.rowtail.connect.config.Validators.oneOf;
import static io.rowtail.connect.config.Validators.parsedBy;
import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.selection.Selection;
import io.rowtail.typing.TypeRules;
import java.util.Locale;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Validator;
import org.jspecify.annotations.Nullable;

/** The names, defaults and descriptions of the settings. docs/configuration.md is generated from them. */
public final class Settings {
    public static final String DATABASE_PATH = "database.path";
    public static final String DATABASE_GLOB = "database.glob";
    public static final String DATABASE_URL = "database.url";
    static final String DATABASE_TOKEN = "database.token";
    static final String TRUST_STORE = "database.ssl.truststore";
    static final String TRUST_STORE_PASSWORD = "database.ssl.truststore.password";
    static final String DATABASE_EXCLUDE = "database.exclude.list";
    static final String REMOVED_MODE = "database.removed.mode";
    public static final String REMOVED_DELAY = "database.removed.delay.ms";
    static final String SNAPSHOT_REQUEST_DATABASES = "snapshot.request.databases";
    static final String CAPTURE_MODE = "capture.mode";
    static final String NAMESPACE = "database.namespace";
    static final String STATE_DIR = "state.dir";
    public static final String KEEP_OPEN = "wal.keep.open";
    public static final String JOURNAL_MAX_BYTES = "journal.max.bytes";
    public static final String DISK_RESERVE_BYTES = "disk.reserve.bytes";
    public static final String OUTAGE_FOLLOW = "outage.follow.ms";
    public static final String TOPIC_PREFIX = "topic.prefix";
    public static final String TOPIC_PER_DATABASE = "topic.per.database";
    static final String TRANSACTION_METADATA = "provide.transaction.metadata";
    static final String TRANSACTION_TOPIC = "topic.transaction";
    public static final String HEARTBEAT_INTERVAL = "heartbeat.interval.ms";
    static final String HEARTBEAT_PREFIX = "topic.heartbeat.prefix";
    public static final String SCHEMA_CHANGES = "include.schema.changes";
    static final String TOPIC_DELIMITER = "topic.delimiter";
    static final String TYPE_MAPPING = "type.mapping";
    static final String COLUMN_TYPES = TypeRules.SETTING;
    static final String MISFIT_MODE = "misfit.handling.mode";
    static final String DECIMAL_MODE = "decimal.handling.mode";
    static final String BINARY_MODE = "binary.handling.mode";
    static final String TIME_MODE = "time.precision.mode";
    public static final String DELTA_COLUMNS = "delta.columns";
    public static final String PROPAGATE_COLUMNS = "column.propagate.source.type";
    public static final String PROPAGATE_TYPES = "datatype.propagate.source.type";
    static final String SKIPPED_OPERATIONS = "skipped.operations";
    static final String SNAPSHOT_MODE = "snapshot.mode";
    static final String SNAPSHOT_REQUEST_ID = "snapshot.request.id";
    static final String SNAPSHOT_REQUEST_TABLES = "snapshot.request.tables";
    static final String CHUNK_SIZE = "incremental.snapshot.chunk.size";
    public static final String TOMBSTONES = "tombstones.on.delete";
    static final String SCHEMA_ADJUSTMENT = "schema.name.adjustment.mode";
    public static final String FIELD_ADJUSTMENT = "field.name.adjustment.mode";
    static final String MAX_BATCH_SIZE = "max.batch.size";
    static final String RECORD_MAX_BYTES = "record.max.bytes";
    public static final String TRANSACTION_MAX_BYTES = "transaction.max.bytes";

    static final String THREE_PHASE = "three-phase";

    private final ConfigDef definition = new ConfigDef();
    private String group = "";

    private Settings() {}

    public static ConfigDef definition() {
        Settings settings = new Settings();
        settings.databases();
        settings.agent();
        settings.selection();
        settings.types();
        settings.snapshots();
        settings.signals();
        settings.records();
        settings.limits();
        return settings.definition;
    }

    /** A setting's name without the spaces and capitals with which it was typed. */
    static String spelling(String key) {
        return key.strip().toLowerCase(Locale.ROOT);
    }

    private void databases() {
        group = "Databases";
        add(
                DATABASE_PATH,
                STRING,
                "",
                PATH,
                HIGH,
                "The database file, on the worker's host. Set this, `database.glob` or `database.url`.");
        add(DATABASE_GLOB, STRING, "", GLOB, HIGH, """
                The database files of a fleet, such as `/data/tenants/*.db`. `**` crosses directories. Keys and rows \
                gain the field `_db`: the path below the last directory that has no wildcard.""");
        add(DATABASE_EXCLUDE, STRING, "", PATTERNS, LOW, """
                Patterns for the databases of a fleet to pass over, as `_db` names them. Rows that were sent stay.""");
        add(REMOVED_MODE, STRING, "keep", oneOf("keep", "delete"), MEDIUM, """
                With `delete`, a fleet's database whose file is removed has its rows deleted, and then its store.""");
        add(REMOVED_DELAY, INT, 600_000, atLeast(0), LOW, """
                How long a file has to stay removed before `database.removed.mode=delete` acts.""");
        add(CAPTURE_MODE, STRING, "wal", oneOf("wal", THREE_PHASE), MEDIUM, """
                `wal` reads any table from the files, in any journal mode. `three-phase` reads tables with `phase` and \
                `deleted` columns, needs no store, and writes to the database.""");
        add(NAMESPACE, STRING, "", null, MEDIUM, """
                A name for this host or pod, which keeps its keys apart from those of others that write to the same \
                topics. `_db` becomes `<namespace>/<path>`, also with `database.path`.""");
        add(STATE_DIR, STRING, "", PATH, MEDIUM, """
                Keeps the stores in `<state.dir>/<connector name>/`. By default each is beside its database, in \
                `.<file name>-rowtail/<connector name>/`.""");
        add(KEEP_OPEN, BOOLEAN, false, null, LOW, """
                Holds each database all the time, as a connection does. No commit is then merged with another, however \
                quickly the application opens and closes it. But the main file must no longer be copied or replaced by \
                itself; see [operations](operations.md#holding-the-database).""");
    }

    private void agent() {
        group = "Agent";
        add(DATABASE_URL, STRING, "", null, HIGH, """
                The [agent](agent.md) that records the database, such as `https://db1:7470`. The task can then run on \
                any worker. If the agent serves several databases, `database.path` or `database.glob` chooses among \
                their names.""");
        add(DATABASE_TOKEN, PASSWORD, null, null, HIGH, "The content of the agent's token file.");
        add(TRUST_STORE, STRING, "", PATH, MEDIUM, """
                A file on each worker with the agent's certificate, or its authority's. By default, the certificates \
                that Java trusts.""");
        add(TRUST_STORE_PASSWORD, PASSWORD, null, null, LOW, """
                The password of a PKCS #12 or JKS trust store. Without one, the file holds PEM certificates.""");
    }

    private void selection() {
        group = "Tables and columns";
        add(Selection.TABLE_INCLUDE, STRING, "", PATTERNS, HIGH, """
                Patterns for the tables to capture; by default all. A table added here is snapshotted by itself. \
                Full-text tables and the storage of extensions are captured only if spelled out here.""");
        add(Selection.TABLE_EXCLUDE, STRING, "", PATTERNS, MEDIUM, "Patterns for the tables to leave out.");
        add(
                Selection.COLUMN_INCLUDE,
                STRING,
                "",
                PATTERNS,
                MEDIUM,
                "Patterns for the only columns to send, as `table.column`.");
        add(
                Selection.COLUMN_EXCLUDE,
                STRING,
                "",
                PATTERNS,
                MEDIUM,
                "Patterns for the columns to leave out, as `table.column`.");
        add(Selection.COPY_ALLOW, STRING, "", PATTERNS, LOW, """
                Patterns for the tables, and the columns as `table.column`, that are sent although they are \
                [not approved](#hidden-data-and-migrations), as after a migration that adds them.""");
        add(DELTA_COLUMNS, STRING, "", PATTERNS, LOW, """
                Patterns for the text and blob columns whose updates are sent as deltas, as `table.column`. Only \
                consumers that expand deltas can then read those tables' topics.""");
        add(Selection.KEY_COLUMNS, STRING, "", parsedBy(Selection::parseKeys), MEDIUM, """
                Keys to use in place of the primary key, such as `users:email;lines:order_id,sku`.""");
        add(SKIPPED_OPERATIONS, STRING, "t", parsedBy(StreamSettings::parseOperations), LOW, """
                Operations to leave out of the stream: any of `c`, `u`, `d` and `t`, or `none`. A snapshot's rows \
                are always sent. Without `t` here, it begins each table with a truncate event. No other statement \
                yields one: `DELETE FROM t` yields deletes.""");
        add(Selection.SKIP_UNCHANGED, BOOLEAN, false, null, LOW, """
                Leaves out an update if all that it changes is excluded or masked away.""");
    }

    private void types() {
        group = "Types";
        add(TYPE_MAPPING, STRING, "declared", oneOf(TypeChoice.values()), MEDIUM, """
                `declared` gives a column the type that it is declared as, such as a timestamp or a decimal, if its \
                values agree. `stored` sends values as SQLite stores them. A type that has been chosen stays.""");
        add(COLUMN_TYPES, STRING, "", parsedBy(TypeRules::parse), MEDIUM, """
                Types for columns, by name or by declared type, such as \
                `orders.total:decimal(10,2);DATETIME:timestamp(seconds)`. The types are %s.""".formatted(ColumnType.CHOICES));
        add(MISFIT_MODE, STRING, "keep", oneOf(TypeSettings.MisfitMode.values()), MEDIUM, """
                For a value that does not fit its column's type: `keep` sends it as text or bytes, in a record with \
                another schema. `null` sends null and puts the value in a header; it also leaves out values that are \
                too large for a record. `fail` stops the database's stream, and is the default if the connector's \
                `value.converter` settings name a schema registry.""");
        add(DECIMAL_MODE, STRING, "precise", oneOf(TypeSettings.DecimalMode.values()), LOW, """
                Sends decimals as Connect's `Decimal` (`precise`), as `double` or as `string`.""");
        add(
                BINARY_MODE,
                STRING,
                "bytes",
                oneOf("bytes", "base64", "base64-url-safe", "hex"),
                LOW,
                "Sends blobs as `bytes`, or as text in `base64`, `base64-url-safe` or `hex`.");
        add(TIME_MODE, STRING, "adaptive", oneOf(TypeSettings.TimeMode.values()), LOW, """
                `adaptive` and `adaptive_time_microseconds` keep the precision of each column's type. `microseconds` \
                and `nanoseconds` give all times that one. `connect` uses Connect's own types, which hold \
                milliseconds, and `isostring` text in UTC. Zoned timestamps are always text.""");
        add(PROPAGATE_COLUMNS, STRING, "", PATTERNS, LOW, """
                Patterns for the columns, as `table.column`, whose fields' schemas carry \
                [their declared type](ecosystem.md#declared-types-in-schemas).""");
        add(
                PROPAGATE_TYPES,
                STRING,
                "",
                PATTERNS,
                LOW,
                "The same by declared type, as `table.type`, such as `.*\\.varchar`.");
    }

    private void snapshots() {
        group = "Snapshots";
        add(SNAPSHOT_MODE, STRING, "initial", Validators::checkSnapshotMode, HIGH, """
                `initial` sends the existing rows once, then streams. `no_data` only streams. `initial_only` sends \
                the rows, then closes the database. `always` sends them at every start, after what has changed \
                since the last stop. `when_needed` is `initial`, but starts afresh where a lost \
                store would stop the task; rows deleted meanwhile are then not reported.""");
        add(SNAPSHOT_REQUEST_ID, STRING, "", null, LOW, "Any text. Each new one sends the tables' rows again, once.");
        add(SNAPSHOT_REQUEST_TABLES, STRING, "", PATTERNS, LOW, """
                Patterns for the tables that `snapshot.request.id` asks for; by default all captured tables.""");
        add(SNAPSHOT_REQUEST_DATABASES, STRING, "", PATTERNS, LOW, """
                Patterns for the databases that `snapshot.request.id` asks for, as `_db` names them; by default all.""");
        add(CHUNK_SIZE, INT, StreamOptions.DEFAULT_CHUNK_ROWS, atLeast(1), LOW, """
                The most rows that an incremental snapshot sends before it lets waiting changes pass.""");
    }

    private void signals() {
        group = "Signals and notifications";
        add(SignalSettings.CHANNELS, STRING, "", parsedBy(SignalSettings::checkChannels), MEDIUM, """
                `kafka` reads [signals](signals.md) from a topic.""");
        add(SignalSettings.TOPIC, STRING, "", TOPIC_NAME, LOW, "That topic; by default `<prefix>-signal`.");
        add(SignalSettings.SERVERS, STRING, "", null, LOW, """
                Its brokers. Other settings of the consumer go after `signal.consumer.`.""");
        add(
                SignalSettings.NOTIFICATION_CHANNELS,
                STRING,
                "",
                parsedBy(SignalSettings::checkNotificationChannels),
                LOW,
                """
                Where to report the progress of snapshots: any of `sink`, `log` and `jmx`.""");
        add(SignalSettings.NOTIFICATION_TOPIC, STRING, "", TOPIC_NAME, LOW, "The topic of the `sink` channel.");
    }

    private void records() {
        group = "Topics and records";
        add(TOPIC_PREFIX, STRING, NO_DEFAULT_VALUE, TOPIC, HIGH, """
                A table's topic is `<prefix>.<table>`. Offsets are kept under the prefix, so a new one gets a new snapshot.""");
        add(
                TOPIC_DELIMITER,
                STRING,
                ".",
                DELIMITER,
                LOW,
                "Takes the place of the dots between the parts of a topic's name.");
        add(TOPIC_PER_DATABASE, BOOLEAN, false, null, LOW, "Makes a table's topic `<prefix>.<database>.<table>`.");
        add(TOMBSTONES, BOOLEAN, true, null, MEDIUM, "Follows each delete with a tombstone.");
        add(SCHEMA_CHANGES, BOOLEAN, true, null, MEDIUM, "Sends changes of table definitions to the topic `<prefix>`.");
        add(TRANSACTION_METADATA, BOOLEAN, false, null, LOW, """
                Sends BEGIN and END records, and fills in each event's `transaction`.""");
        add(TRANSACTION_TOPIC, STRING, "transaction", TOPIC, LOW, "BEGIN and END go to `<prefix>.<this name>`.");
        add(HEARTBEAT_INTERVAL, INT, 0, atLeast(0), LOW, "How often each task sends a heartbeat; 0 for never.");
        add(HEARTBEAT_PREFIX, STRING, "__debezium-heartbeat", TOPIC, LOW, "Heartbeats go to `<this name>.<prefix>`.");
        add(SCHEMA_ADJUSTMENT, STRING, "none", oneOf(NameAdjustment.values()), LOW, """
                Makes schema names legal in Avro: `none`, `avro` or `avro_unicode`.""");
        add(FIELD_ADJUSTMENT, STRING, "none", oneOf(NameAdjustment.values()), LOW, "The same for field names.");
    }

    private void limits() {
        group = "Limits";
        add(JOURNAL_MAX_BYTES, LONG, CaptureOptions.DEFAULT_JOURNAL_LIMIT_BYTES, atLeast(1), MEDIUM, """
                How much journal a database may hold for changes whose offsets Connect has not stored. Past it, \
                Rowtail stops recording, and later sends the commits that it missed as one catch-up.""");
        add(DISK_RESERVE_BYTES, LONG, CaptureOptions.DEFAULT_DISK_RESERVE_BYTES, atLeast(0), MEDIUM, """
                The free space to leave on a store's disk. With less, Rowtail stops recording and catches up later.""");
        add(OUTAGE_FOLLOW, INT, 3_600_000, atLeast(0), LOW, """
                How long a database is still recorded while its task is failed, or stopped because the worker has lost \
                Kafka, so that its commits arrive one by one. Later ones arrive as a catch-up. 0 ends recording at every \
                stop.""");
        add(MAX_BATCH_SIZE, INT, null, atLeast(1), LOW, """
                The most changes that one poll reads. The default is 2,048, or 16,384 under exactly-once, where each \
                poll costs a Kafka transaction.""");
        add(RECORD_MAX_BYTES, INT, null, atLeast(1), LOW, """
                A record that would be larger, as uncompressed JSON with its schema, is not sent, and stops its \
                database's stream. The default is `producer.override.max.request.size`, or else 1 MiB, and at most \
                `producer.override.buffer.memory`. Keep it within the topics' `max.message.bytes`.""");
        add(TRANSACTION_MAX_BYTES, LONG, null, atLeast(1), LOW, """
                With `transaction.boundary=connector`, the heap that a task may use to collect whole transactions. \
                The default is a quarter of the worker's heap.""");
    }

    private void add(
            String name,
            ConfigDef.Type type,
            @Nullable Object defaultValue,
            @Nullable Validator validator,
            ConfigDef.Importance importance,
            String documentation) {
        int order = definition.names().size();
        definition.define(
                name,
                type,
                defaultValue,
                validator,
                importance,
                documentation,
                group,
                order,
                ConfigDef.Width.NONE,
                name);
    }
}
