package io.rowtail.connect.record;

import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Event;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.store.Position;
import java.util.List;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Turns one database's events into records. An event can make several (BEGIN, delete, tombstone, END). Only the last
 * of them carries the offset after the event, so a crash between them repeats the event and loses no part of it.
 */
public final class RecordBuilder {
    private final NamedDatabase database;
    private final RecordScope scope;
    private final Metadata metadata;
    private final @Nullable String transactionTopic;
    private final boolean tombstones;
    private final RowRecords rows;

    public RecordBuilder(NamedDatabase database, ChangeStream stream, RecordScope scope) {
        this.database = database;
        this.scope = scope;
        ConnectorConfig config = scope.config();
        metadata = new Metadata(config.topicPrefix(), database);
        transactionTopic = config.transactionTopic().orElse(null);
        tombstones = config.getBoolean(Settings.TOMBSTONES);
        rows = new RowRecords(database, stream, scope, metadata);
    }

    /** Adds all of the event's records, or throws having added none. */
    public void build(Event event, List<ChangeRecord> out) {
        String markers = event.inSnapshot() ? null : transactionTopic;
        List<Event.Total> totals = event.totals();
        boolean ends = markers != null && totals != null && !totals.isEmpty();
        Position reached = ends ? event.start() : event.position();
        if (event.change() instanceof RowChange change) {
            boolean buried = tombstones && change.after() == null;
            ChangeRecord record = rows.change(event, change, buried ? event.start() : reached);
            if (markers != null && event.order() == 1) {
                out.add(record(event.start(), markers, metadata.transactionKey(event), metadata.begin(event)));
            }
            out.add(record);
            if (buried) {
                out.add(rows.tombstone(record, reached));
            }
        } else {
            Struct value = SchemaChanges.value(
                    (SchemaChange) event.change(), metadata.source(event), database, scope.selection());
            out.add(record(reached, scope.config().topicPrefix(), SchemaChanges.key(database), value));
        }
        if (markers != null && totals != null && ends) {
            out.add(record(event.position(), markers, metadata.transactionKey(event), metadata.end(event, totals)));
        }
    }

    private ChangeRecord record(Position position, String topic, Struct key, Struct value) {
        return new ChangeRecord(database, position, topic, key, value, null);
    }
}
