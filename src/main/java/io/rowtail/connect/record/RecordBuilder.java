package io.rowtail.connect.record;

import io.rowtail.RowtailException;
import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Event;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.store.Position;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Turns one database's events into records. An event can make several (BEGIN, delete, tombstone, END). Only the last
 * of them carries the offset after the event, so a crash between them repeats the event and loses no part of it.
 */
public final class RecordBuilder {
    private final NamedDatabase database;
    private final ChangeStream stream;
    private final RecordScope scope;
    private final Metadata metadata;
    private final @Nullable String transactionTopic;
    private final boolean tombstones;
    private final int maxBytes;
    private final Map<String, TableMapping> mappings = new HashMap<>();
    /** For the before images of updates that span a change of their table's definition. */
    private final Map<String, TableMapping> formerMappings = new HashMap<>();

    public RecordBuilder(NamedDatabase database, ChangeStream stream, RecordScope scope) {
        this.database = database;
        this.stream = stream;
        this.scope = scope;
        ConnectorConfig config = scope.config();
        metadata = new Metadata(config.topicPrefix(), database);
        transactionTopic = config.transactionTopic().orElse(null);
        tombstones = config.getBoolean(Settings.TOMBSTONES);
        maxBytes = config.recordMaxBytes();
    }

    /** Adds all of the event's records, or throws having added none. */
    public void build(Event event, List<ChangeRecord> out) {
        String markers = event.inSnapshot() ? null : transactionTopic;
        List<Event.Total> totals = event.totals();
        boolean ends = markers != null && totals != null && !totals.isEmpty();
        Position reached = ends ? event.start() : event.position();
        if (event.change() instanceof RowChange change) {
            boolean buried = tombstones && change.after() == null;
            ChangeRecord record = rowRecord(event, change, buried ? event.start() : reached, markers != null);
            if (markers != null && event.order() == 1) {
                out.add(record(event.start(), markers, metadata.transactionKey(event), metadata.begin(event)));
            }
            out.add(record);
            if (buried) {
                out.add(record(reached, record.topic(), (Struct) record.key(), null));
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

    private ChangeRecord rowRecord(Event event, RowChange change, Position position, boolean inTransaction) {
        TableMapping mapping = mapping(mappings, change.row());
        RowImage image = mapping.image(change.row());
        Row former = change.after() == null ? null : change.before();
        TableMapping formerMapping =
                former == null || former.table().equals(mapping.table) ? mapping : mapping(formerMappings, former);
        RowImage formerImage = former == null ? image : formerMapping.image(former);
        RowImage patch =
                former == null ? null : mapping.patch(formerImage, image).orElse(null);
        RowSchemas.Envelope envelope = patch != null
                ? patch.schemas().envelope
                : scope.schemas().envelope(formerImage.schemas(), image.schemas());

        Struct value = new Struct(envelope.schema());
        if (patch != null) {
            value.put(Deltas.ROW, patch.row(patch.schemas().row));
        } else {
            value.put("before", change.before() == null ? null : formerImage.row(envelope.before()))
                    .put("after", change.after() == null ? null : image.row(image.schemas().row));
        }
        value.put("source", metadata.source(event))
                .put("transaction", inTransaction ? metadata.block(event) : null)
                .put("op", patch != null ? Deltas.OP : op(event, change))
                .put("ts_ms", System.currentTimeMillis());
        ChangeRecord record = record(position, mapping.topic, image.key(), value);
        if (envelope.overheadBytes() + record.bytes * RecordSize.MAX_EXPANSION > maxBytes) {
            long bytes = envelope.overheadBytes() + RecordSize.json(record.key()) + RecordSize.json(value);
            if (bytes > maxBytes) {
                throw size(formerImage, largest(formerImage)) > size(image, largest(image))
                        ? tooLarge(bytes, formerMapping, formerImage)
                        : tooLarge(bytes, mapping, image);
            }
        }
        scope.misfits().add(image.misfits() + (former == null ? 0 : formerImage.misfits()));
        return record;
    }

    private TableMapping mapping(Map<String, TableMapping> known, Row row) {
        TableMapping mapping = known.get(row.table().name());
        if (mapping == null || !mapping.table.equals(row.table())) {
            mapping = new TableMapping(row.table(), scope.types().of(row, stream), database, scope);
            known.put(row.table().name(), mapping);
        }
        return mapping;
    }

    private ChangeRecord record(Position position, String topic, Struct key, @Nullable Struct value) {
        return new ChangeRecord(database, position, topic, key, value);
    }

    private static String op(Event event, RowChange change) {
        return switch (change.operation()) {
            case INSERT -> event.inSnapshot() ? "r" : "c";
            case UPDATE -> "u";
            case DELETE -> "d";
        };
    }

    private RowtailException tooLarge(long bytes, TableMapping mapping, RowImage image) {
        return new RowtailException(("A row of table %s in %s makes a record of about %d bytes, over the limit of %d; "
                        + "its largest column is %s. Raise producer.override.max.request.size (and record.max.bytes, "
                        + "if set) together with the topic's max.message.bytes, or name the column in "
                        + "column.exclude.list or column.truncate.to.N.chars. The stream then goes on from this row.")
                .formatted(mapping.table.name(), database.file(), bytes, maxBytes, mapping.column(largest(image))));
    }

    private static int largest(RowImage image) {
        return IntStream.range(0, image.values().size())
                .boxed()
                .max(Comparator.comparingLong(index -> size(image, index)))
                .orElseThrow();
    }

    private static long size(RowImage image, int index) {
        return RecordSize.json(image.values().get(index));
    }
}
