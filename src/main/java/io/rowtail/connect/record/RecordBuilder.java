package io.rowtail.connect.record;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.connect.config.SourceOffset.Part;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import java.util.List;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns one database's events into records. An event can make several (BEGIN, delete, tombstone, END). Only the last
 * of them carries the offset after the event, and the others say how much of it is sent.
 */
public final class RecordBuilder {
    private static final Logger LOG = LoggerFactory.getLogger(RecordBuilder.class);

    private final NamedDatabase database;
    private final RecordScope scope;
    private final Metadata metadata;
    private final @Nullable String transactionTopic;
    private final boolean tombstones;
    private final boolean schemaChanges;
    private final boolean truncates;
    private final RowRecords rows;

    /** @param hasSent whether the connector has an offset for the database */
    public RecordBuilder(NamedDatabase database, ChangeStream stream, RecordScope scope, boolean hasSent) {
        this.database = database;
        this.scope = scope;
        ConnectorConfig config = scope.config();
        metadata = new Metadata(config.topicPrefix(), database);
        transactionTopic = config.topics().ofTransactions().orElse(null);
        tombstones = config.getBoolean(Settings.TOMBSTONES);
        schemaChanges = config.getBoolean(Settings.SCHEMA_CHANGES);
        truncates = config.streams().truncates(database);
        rows = new RowRecords(database, new DatabaseTypes(database, stream, scope, hasSent), scope, metadata);
    }

    /** Adds all of the event's records, or throws having added none. */
    public void build(Event event, List<ChangeRecord> out) {
        String markers = event.inSnapshot() ? null : transactionTopic;
        List<Event.Total> totals = event.totals();
        boolean ends = markers != null && totals != null && !totals.isEmpty();
        SourceOffset after = new SourceOffset(event.position());
        if (event.change() instanceof RowChange change) {
            if (isOfAbsentKey(event) && !rows.fitsKey(change.row())) {
                LOG.warn(
                        "{}: Skipping key {} of a signal for table {}, as it does not have the key's type.",
                        database.name(),
                        event.index() + 1,
                        change.table().name());
                return;
            }
            boolean buried = tombstones && change.after() == null;
            ChangeRecord record = rows.change(event, change, buried || ends ? within(event, Part.ROW) : after);
            if (markers != null && event.order() == 1) {
                out.add(record(
                        within(event, Part.BEGIN), markers, metadata.transactionKey(event), metadata.begin(event)));
            }
            out.add(record);
            if (buried) {
                out.add(rows.tombstone(record, ends ? within(event, Part.TOMBSTONE) : after));
            }
        } else {
            ChangeRecord truncation = truncates && event.inSnapshot() ? rows.truncation(event, after) : null;
            if (schemaChanges) {
                Struct value = SchemaChanges.value((SchemaChange) event.change(), metadata.source(event), database);
                out.add(record(
                        ends || truncation != null ? within(event, Part.ROW) : after,
                        scope.config().topicPrefix(),
                        SchemaChanges.key(database),
                        value));
            }
            if (truncation != null) {
                out.add(truncation);
            }
        }
        if (markers != null && totals != null && ends) {
            out.add(record(after, markers, metadata.transactionKey(event), metadata.end(event, totals)));
        }
    }

    private static boolean isOfAbsentKey(Event event) {
        return event.transaction().kind() == Transaction.Kind.INCREMENTAL
                && event.section() == SnapshotSignal.ABSENT_KEYS;
    }

    private SourceOffset within(Event event, Part sent) {
        return new SourceOffset(
                event.start(), sent, scope.selection().keyRules().hashCode());
    }

    private ChangeRecord record(SourceOffset offset, String topic, Struct key, Struct value) {
        return new ChangeRecord(database, offset, topic, key, value, null);
    }
}
