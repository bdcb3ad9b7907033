package io.rowtail.connect.record;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.support.Names;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Headers;
import org.jspecify.annotations.Nullable;

/** Makes the records on one database's table topics. No two share a struct, since transforms change those in place. */
final class RowRecords {
    private static final String NEW_KEY = "__debezium.newkey";
    private static final String OLD_KEY = "__debezium.oldkey";

    /** @param former the before image of an update, whose {@code main} is its after image */
    private record Images(RowImage main, @Nullable RowImage former) {}

    private final NamedDatabase database;
    private final DatabaseTypes types;
    private final RecordScope scope;
    private final Metadata metadata;
    private final Misfits misfits;
    private final boolean withTransactions;
    private final int maxBytes;
    private final Map<String, TableMapping> mappings = new HashMap<>();

    RowRecords(NamedDatabase database, DatabaseTypes types, RecordScope scope, Metadata metadata) {
        this.database = database;
        this.types = types;
        this.scope = scope;
        this.metadata = metadata;
        misfits = new Misfits(database, scope);
        withTransactions = scope.config().topics().ofTransactions().isPresent();
        maxBytes = scope.config().recordMaxBytes();
    }

    ChangeRecord change(Event event, RowChange change, SourceOffset offset) {
        Row row = change.row();
        Row former = change.after() == null ? null : change.before();
        TableMapping mapping = mapping(row, former);
        RowImage main = mapping.image(row);
        Images images = new Images(main, former == null ? null : mapping.before(former, main));
        if (images.former != null && former != null && former.table().equals(row.table())) {
            ChangeRecord patched = mapping.patch(images.former, main)
                    // A delta cannot apply to a value that was left out.
                    .filter(patch -> !misfits.areNulled() || fitsAlone(images.former, event, change, mapping))
                    .map(patch -> assemble(event, change, offset, mapping, new Images(patch, null)))
                    .orElse(null);
            if (patched != null && fits(patched, main)) {
                return patched;
            }
        }
        for (Images sent = images; ; sent = shrink(sent, event, change, mapping)) {
            ChangeRecord record = assemble(event, change, offset, mapping, sent);
            if (fits(record, main)) {
                return record;
            }
        }
    }

    /** Whether the row's key has the types of its table's records. It teaches the types nothing. */
    boolean fitsKey(Row row) {
        TableMapping mapping = mapping(row.table());
        return scope.selection().key(row.table()).isEmpty() || mapping.key(row).isPresent();
    }

    /** The one that its rows have had, or else a provisional one. */
    TableMapping mapping(Table table) {
        TableMapping mapping = mappings.get(table.name());
        if (mapping == null || !mapping.table.equals(table)) {
            mapping = newMapping(table, List.of());
            mappings.put(table.name(), mapping);
        }
        return mapping;
    }

    /** The row as a sink gets it, without the values that are too large for a record. */
    RowImage asInserted(Event event, Row row, TableMapping mapping) {
        RowImage image = mapping.image(row);
        if (misfits.areNulled()) {
            RowChange insert = new RowChange(null, row);
            while (!fitsAlone(image, event, insert, mapping)) {
                image = shrink(new Images(image, null), event, insert, mapping).main;
            }
        }
        return image;
    }

    ChangeRecord tombstone(ChangeRecord delete, SourceOffset offset) {
        Headers headers = new ConnectHeaders();
        delete.headers()
                .allWithName(NEW_KEY)
                .forEachRemaining(header -> headers.add(
                        NEW_KEY, header.value() instanceof Struct key ? copy(key) : header.value(), header.schema()));
        return new ChangeRecord(database, offset, delete.topic(), copy((Struct) delete.key()), null, headers);
    }

    /**
     * It has no key, as in Debezium. The schema of its null rows has only the key's columns, as the table may have no
     * values yet from which to choose the others' types.
     */
    ChangeRecord truncation(Event event, SourceOffset offset) {
        Table table = event.change().table();
        List<Column> key = scope.selection().key(table);
        Table keyOnly = new Table(
                table.name(),
                table.columns().stream().filter(key::contains).toList(),
                table.kind(),
                table.shadow(),
                "");
        TableMapping mapping = newMapping(keyOnly, List.of());
        return new ChangeRecord(
                database, offset, mapping.topic, null, envelope(mapping.usual, null, null, event, "t"), null);
    }

    private ChangeRecord assemble(
            Event event, RowChange change, SourceOffset offset, TableMapping mapping, Images images) {
        RowImage main = images.main;
        boolean patch = main.schemas().isPatch;
        String side = patch ? Deltas.ROW : change.after() == null ? "before" : "after";
        RowImage before = change.after() == null ? main : images.former;
        RowImage after = change.after() == null ? null : main;
        Struct value = envelope(main.schemas(), before, after, event, patch ? Deltas.OP : op(event, change));
        Headers headers = new ConnectHeaders();
        main.addHeaders(headers, side);
        if (images.former != null) {
            images.former.addHeaders(headers, "before");
        }
        Struct key = main.key();
        Row counterpart = change.counterpart();
        if (counterpart != null) {
            mapping.key(counterpart)
                    .filter(other -> !other.equals(key))
                    .ifPresent(
                            other -> headers.add(change.after() == null ? NEW_KEY : OLD_KEY, HeaderValues.key(other)));
        }
        return new ChangeRecord(database, offset, mapping.topic, key, value, headers);
    }

    private Struct envelope(
            RowSchemas schemas, @Nullable RowImage before, @Nullable RowImage after, Event event, String op) {
        Instant now = Instant.now();
        long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
        @Nullable
        Object[] values = {
            before == null ? null : before.row(),
            after == null ? null : after.row(),
            metadata.source(event),
            withTransactions && !event.inSnapshot() ? metadata.block(event) : null,
            op,
            nanos / 1_000_000,
            nanos / 1_000,
            nanos
        };
        // A patch has no field for the before image.
        return Structs.of(schemas.envelope, schemas.isPatch ? Arrays.copyOfRange(values, 1, values.length) : values);
    }

    private boolean fits(ChangeRecord record, RowImage image) {
        long overhead = image.schemas().overheadBytes;
        return overhead + record.bytes * RecordSize.MAX_EXPANSION <= maxBytes
                || overhead + RecordSize.sum(record, RecordSize::json) <= maxBytes;
    }

    private boolean fitsAlone(RowImage image, Event event, RowChange change, TableMapping mapping) {
        return fits(assemble(event, change, start(event), mapping, new Images(image, null)), image);
    }

    /** For a record that is only measured. */
    private static SourceOffset start(Event event) {
        return new SourceOffset(event.start());
    }

    /** Leaves out one value, or throws. The after image is what sinks keep, so it loses only what it must. */
    private Images shrink(Images images, Event event, RowChange change, TableMapping mapping) {
        RowImage main = images.main;
        RowImage former = images.former;
        if (misfits.areNulled()) {
            Optional<Integer> slot = former == null ? Optional.empty() : former.largestOmissible();
            if (former != null && slot.isPresent() && fitsAlone(main, event, change, mapping)) {
                return new Images(main, former.without(slot.get()));
            }
            slot = main.largestOmissible();
            if (slot.isPresent()) {
                misfits.omitted(change.row(), mapping.column(slot.get()).orElseThrow());
                return new Images(main.without(slot.get()), former);
            }
        }
        long bytes = main.schemas().overheadBytes
                + RecordSize.sum(assemble(event, change, start(event), mapping, images), RecordSize::json);
        RowImage larger = former != null && former.size(former.largest()) > main.size(main.largest()) ? former : main;
        throw new RowtailException(("%s makes a record of about %d bytes, over the limit of %d; its largest column is "
                        + "%s. Raise producer.override.max.request.size (and record.max.bytes and "
                        + "producer.override.buffer.memory, if they are set lower) together with "
                        + "the topic's max.message.bytes, or name the column in column.exclude.list or "
                        + "column.truncate.to.N.chars.%s The stream then goes on from this row.")
                .formatted(
                        misfits.describe(change.row()),
                        bytes,
                        maxBytes,
                        mapping.column(larger.largest()).map(Column::name).orElse(Names.ROWID),
                        misfits.areNulled()
                                ? ""
                                : " Or set misfit.handling.mode to null, which leaves such values out."));
    }

    @SuppressWarnings("ReferenceEquality") // A version is one instance.
    TableMapping mapping(Row row, @Nullable Row former) {
        Table table = row.table();
        while (true) {
            TableMapping mapping = mappings.get(table.name());
            if (mapping == null || mapping.version != types.columns.version(table) || !mapping.table.equals(table)) {
                if (former != null && !former.table().equals(table)) {
                    // A sink may have that definition from before there was a contract.
                    types.of(former.table(), List.of(former));
                }
                mapping = newMapping(table, former == null ? List.of(row) : List.of(row, former));
                mappings.put(table.name(), mapping);
            }
            if (!mapping.learns(row, types.columns) && (former == null || !mapping.learns(former, types.columns))) {
                return mapping;
            }
        }
    }

    private TableMapping newMapping(Table table, List<Row> atHand) {
        Object version = types.columns.version(table);
        return new TableMapping(table, version, types.of(table, atHand), database, scope, misfits);
    }

    private static Struct copy(Struct key) {
        return Structs.of(
                key.schema(), key.schema().fields().stream().map(key::get).toArray());
    }

    private static String op(Event event, RowChange change) {
        return switch (change.operation()) {
            case INSERT -> event.inSnapshot() ? "r" : "c";
            case UPDATE -> "u";
            case DELETE -> "d";
        };
    }
}
