package io.rowtail.connect.record;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.connect.data.Field;
import org.jspecify.annotations.Nullable;

/** Says what the connector would send for a row, and sends nothing. Give it a {@link ConnectorConfig#readOnly}. */
public final class RowPreview {
    /**
     * The fields of a table's rows, without the one that names the database: one for each column, and then the rowid's.
     *
     * @param key indexes into the fields
     */
    public record Shape(List<Field> fields, List<Integer> key) {}

    /** A value for each field, and maybe more. */
    public record Sent(Shape shape, List<@Nullable Object> values) {}

    private final NamedDatabase database;
    private final RowRecords rows;
    private final Map<RowSchemas, Shape> shapes = new HashMap<>();
    private final Map<String, TableMapping> mappings = new HashMap<>();

    public RowPreview(NamedDatabase database, ChangeStream stream, ConnectorConfig config) {
        this.database = database;
        RecordScope scope = RecordScope.of(config, config.selection(), new LongAdder(), new LongAdder());
        Metadata metadata = new Metadata(config.topicPrefix(), database);
        rows = new RowRecords(database, new DatabaseTypes(database, stream, scope, false), scope, metadata);
    }

    /** Throws where the connector would stop, or would send a key that no sink takes. */
    @SuppressWarnings("ReferenceEquality") // Equal layouts share their schemas.
    public Sent of(Event event, Row row) {
        TableMapping mapping = rows.mapping(row, null);
        mappings.put(row.table().name(), mapping);
        RowImage image = rows.asInserted(event, row, mapping);
        if (image.schemas() != mapping.usual && !image.schemas().key.equals(mapping.usual.key)) {
            throw new RowtailException(
                    "Table %s has a key that is NULL or does not fit its type, which the sink cannot keep. Choose another with %s."
                            .formatted(row.table().name(), Selection.KEY_COLUMNS));
        }
        return new Sent(shape(mapping), image.values());
    }

    /** For a table that has had no row. */
    public Shape ofEmpty(Table table) {
        TableMapping mapping = rows.newMapping(table, List.of());
        mappings.put(table.name(), mapping);
        return shape(mapping);
    }

    /** The key's fields for these stored values, unless they would be misfits. Ask for the table's shape first. */
    public Optional<List<@Nullable Object>> key(Table table, List<Value> stored) {
        TableMapping mapping = Objects.requireNonNull(mappings.get(table.name()));
        Shape shape = shape(mapping);
        List<Value> values = new ArrayList<>(Collections.nCopies(table.columns().size(), Value.NULL));
        if (shape.key.get(0) == values.size()) {
            return stored.get(0) instanceof Value.Int rowid ? Optional.of(List.of(rowid.value())) : Optional.empty();
        }
        for (int i = 0; i < stored.size(); i++) {
            values.set(shape.key.get(i), stored.get(i));
        }
        return mapping.key(new Row(table, OptionalLong.empty(), values))
                .map(key -> shape.key.stream()
                        .<@Nullable Object>map(i -> key.get(shape.fields.get(i).name()))
                        .toList());
    }

    private Shape shape(TableMapping mapping) {
        return shapes.computeIfAbsent(mapping.usual, schemas -> {
            int own = database.tagged() ? 1 : 0;
            List<Field> fields = schemas.row.fields();
            List<Integer> key = schemas.layout.key();
            return new Shape(fields.subList(0, fields.size() - own), key.subList(own, key.size()));
        });
    }
}
