package io.rowtail.connect.record;

import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.connect.data.Schema.BOOLEAN_SCHEMA;
import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Offsets;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Debezium's structures that say where an event came from: source, transaction, BEGIN, END and heartbeat. */
public final class Metadata {
    /** Classes outside the jar have no manifest. */
    public static final String VERSION =
            requireNonNullElse(Metadata.class.getPackage().getImplementationVersion(), "unpackaged");

    static final Schema SOURCE = SchemaBuilder.struct()
            .name("io.rowtail.connect.Source")
            .field("version", STRING_SCHEMA)
            .field("connector", STRING_SCHEMA)
            .field("name", STRING_SCHEMA)
            .field("ts_ms", INT64_SCHEMA)
            .field("ts_us", OPTIONAL_INT64_SCHEMA)
            .field("ts_ns", OPTIONAL_INT64_SCHEMA)
            .field("snapshot", STRING_SCHEMA)
            .field("db", STRING_SCHEMA)
            .field("table", STRING_SCHEMA)
            .field("txId", INT64_SCHEMA)
            .field("salt1", INT64_SCHEMA)
            .field("salt2", INT64_SCHEMA)
            .field("frame", INT64_SCHEMA)
            .field("catchup", BOOLEAN_SCHEMA)
            .build();
    static final Schema BLOCK = SchemaBuilder.struct()
            .name("event.block")
            .optional()
            .field("id", STRING_SCHEMA)
            .field("total_order", INT64_SCHEMA)
            .field("data_collection_order", INT64_SCHEMA)
            .build();

    private static final Schema TOTAL = SchemaBuilder.struct()
            .name("event.collection")
            .field("data_collection", STRING_SCHEMA)
            .field("event_count", INT64_SCHEMA)
            .build();
    private static final Schema TRANSACTION_KEY =
            common("TransactionMetadataKey").field("id", STRING_SCHEMA).build();
    private static final Schema TRANSACTION_VALUE = common("TransactionMetadataValue")
            .field("status", STRING_SCHEMA)
            .field("id", STRING_SCHEMA)
            .field("event_count", OPTIONAL_INT64_SCHEMA)
            .field("data_collections", SchemaBuilder.array(TOTAL).optional().build())
            .field("ts_ms", INT64_SCHEMA)
            .build();
    private static final Schema HEARTBEAT_KEY =
            common("ServerNameKey").field("serverName", STRING_SCHEMA).build();
    private static final Schema HEARTBEAT_VALUE =
            common("Heartbeat").field("ts_ms", INT64_SCHEMA).build();

    /** The values of {@link #SOURCE}'s fields, and all that they depend on. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Source(Transaction transaction, String table, String snapshot, Object[] values) {
        boolean is(Transaction transaction, String table, String snapshot) {
            return Objects.equals(this.transaction, transaction)
                    && this.table.equals(table)
                    && this.snapshot.equals(snapshot);
        }
    }

    private final String server;
    private final NamedDatabase database;
    private @Nullable Source latest;

    Metadata(String server, NamedDatabase database) {
        this.server = server;
        this.database = database;
    }

    /** Its offset holds no position, and so can never move one. */
    public static SourceRecord heartbeat(ConnectorConfig config) {
        return new SourceRecord(
                Offsets.heartbeatPartition(config.topicPrefix()),
                Offsets.HEARTBEAT,
                config.topics().ofHeartbeats(),
                HEARTBEAT_KEY,
                new Struct(HEARTBEAT_KEY).put("serverName", config.topicPrefix()),
                HEARTBEAT_VALUE,
                new Struct(HEARTBEAT_VALUE).put("ts_ms", System.currentTimeMillis()));
    }

    /** Like events get the same values, by which {@link JsonPayload} knows them, each in a struct of its own. */
    Struct source(Event event) {
        Transaction transaction = event.transaction();
        String table = event.change().table().name();
        String snapshot = switch (transaction.kind()) {
            case COMMIT, CATCH_UP -> "false";
            case SNAPSHOT -> event.last() ? "last" : "true";
            case INCREMENTAL -> "incremental";
        };
        if (latest == null || !latest.is(transaction, table, snapshot)) {
            long millis = transaction.seenAtMillis();
            latest = new Source(transaction, table, snapshot, new Object[] {
                VERSION,
                "sqlite",
                server,
                millis,
                millis * 1_000,
                millis * 1_000_000,
                snapshot,
                database.name(),
                table,
                transaction.number(),
                transaction.salt1(),
                transaction.salt2(),
                transaction.frame(),
                transaction.kind() == Transaction.Kind.CATCH_UP
            });
        }
        return Structs.of(SOURCE, latest.values);
    }

    Struct block(Event event) {
        return Structs.of(BLOCK, id(event), event.order(), event.tableOrder());
    }

    Struct transactionKey(Event event) {
        return new Struct(TRANSACTION_KEY).put("id", id(event));
    }

    Struct begin(Event event) {
        return marker("BEGIN", event);
    }

    Struct end(Event event, List<Event.Total> totals) {
        List<Struct> tables = totals.stream()
                .map(total ->
                        new Struct(TOTAL).put("data_collection", total.table()).put("event_count", total.rows()))
                .toList();
        return marker("END", event)
                .put("event_count", totals.stream().mapToLong(Event.Total::rows).sum())
                .put("data_collections", tables);
    }

    private Struct marker(String status, Event event) {
        return new Struct(TRANSACTION_VALUE)
                .put("status", status)
                .put("id", id(event))
                .put("ts_ms", event.transaction().seenAtMillis());
    }

    private String id(Event event) {
        String number = Long.toString(event.transaction().number());
        return database.tagged() ? database.name() + ":" + number : number;
    }

    static SchemaBuilder common(String name) {
        return SchemaBuilder.struct()
                .name("io.debezium.connector.common." + name)
                .version(1);
    }
}
