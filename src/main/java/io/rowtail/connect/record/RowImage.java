package io.rowtail.connect.record;

import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * One version of a row as Connect's Java objects.
 *
 * @param values one for each slot of the layout
 * @param misfits how many of them kept their own type in place of their column's
 */
record RowImage(RowSchemas schemas, List<@Nullable Object> values, int misfits) {
    Struct key() {
        Struct key = new Struct(schemas.key);
        for (Field field : schemas.key.fields()) {
            key.put(field, values.get(schemas.layout.key().get(field.index())));
        }
        return key;
    }

    Struct row(Schema schema) {
        Struct row = new Struct(schema);
        for (Field field : schema.fields()) {
            row.put(field, values.get(field.index()));
        }
        return row;
    }
}
