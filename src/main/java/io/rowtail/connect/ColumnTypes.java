package io.rowtail.connect;

import io.rowtail.diff.Row;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Sql;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives each column its type. A choice made from values is noted in the store, so that it outlives those values. */
final class ColumnTypes {
    private ColumnTypes() {}

    /** The types of the columns that are sent of this row's table, in declared order. */
    static Map<Column, FieldType> of(Row row, Selection selection, EventSource source) {
        Table table = row.table();
        Map<String, String> notes = source.notes();
        Map<String, String> newNotes = new HashMap<>();
        List<Row> sample = new ArrayList<>();
        Map<Column, FieldType> types = new LinkedHashMap<>();
        for (Column column : table.columns()) {
            if (selection.sends(table, column)) {
                types.put(column, settled(table, column, selection).orElseGet(() -> {
                    String key = "type %s.%s %s"
                            .formatted(Sql.quote(table.name()), Sql.quote(column.name()), column.declaredType());
                    if (notes.containsKey(key)) {
                        return FieldType.of(PlainType.valueOf(notes.get(key)));
                    }
                    if (sample.isEmpty()) {
                        // The row itself may be gone by where the stream has been read to.
                        sample.add(row);
                        sample.addAll(source.sample(table.name(), TypeChoice.SAMPLE_ROWS));
                    }
                    PlainType chosen = TypeChoice.choose(table, column, sample);
                    newNotes.put(key, chosen.name());
                    return FieldType.of(chosen);
                }));
            }
        }
        if (!newNotes.isEmpty()) {
            source.putNotes(newNotes);
        }
        return types;
    }

    private static Optional<FieldType> settled(Table table, Column column, Selection selection) {
        return selection
                .mask(table, column)
                .filter(mask -> mask.kind() != Mask.Kind.TRUNCATION)
                .map(mask -> FieldType.of(PlainType.STRING))
                .or(() -> selection.type(table, column))
                .or(() -> TypeChoice.declared(column).map(FieldType::of));
    }
}
