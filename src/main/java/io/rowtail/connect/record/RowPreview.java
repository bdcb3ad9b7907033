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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    private final DatabaseTypes types;
    private final RowRecords rows;
    private final Map<RowSchemas, Shape> shapes = new HashMap<>();

    public RowPreview(NamedDatabase database, ChangeStream stream, ConnectorConfig config) {
        this.database = database;
        RecordScope scope = RecordScope.of(config, config.selection(), new LongAdder(), new LongAdder());
        types = new DatabaseTypes(database, stream, scope, false);
        rows = new RowRecords(database, types, scope, new Metadata(config.topicPrefix(), database));
    }

    /** Every table of which the connector has ever sent a row, from any database that shares this one's topics. */
    public List<String> sentTables() {
        return types.columns.tables();
    }

    /** Throws where the connector would stop, or would send a key that no sink takes. */
    @SuppressWarnings("ReferenceEquality") // Equal layouts share their schemas.
    public Sent of(Event event, Row row) {
        TableMapping mapping = rows.mapping(row, null);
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
        return shape(rows.mapping(table));
    }

    /** What one field of a key holds for a stored value, unless that would be a misfit. */
    public Optional<Object> inKey(Table table, int field, Value stored) {
        return field < table.columns().size()
                ? rows.mapping(table).inKey(field, stored)
                : Optional.ofNullable(stored instanceof Value.Int rowid ? rowid.value() : null);
    }

    private Shape shape(TableMapping mapping) {
        Shape shape = shapes.get(mapping.usual);
        if (shape == null) {
            int own = database.tagged() ? 1 : 0;
            List<Field> fields = mapping.usual.row.fields();
            List<Integer> key = mapping.usual.layout.key();
            shape = new Shape(fields.subList(0, fields.size() - own), List.copyOf(key.subList(own, key.size())));
            shapes.put(mapping.usual, shape);
        }
        return shape;
    }
}
