package io.rowtail.connect.record;

import io.rowtail.Sql;
import io.rowtail.capture.ChangeStream;
import io.rowtail.connect.config.FieldType;
import io.rowtail.diff.Row;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.Rule;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives each column its type. A choice made from values is noted in the store, so that it outlives those values. */
final class ColumnTypes {
    private final Selection selection;
    private final List<Rule<FieldType>> named;

    ColumnTypes(Selection selection, List<Rule<FieldType>> named) {
        this.selection = selection;
        this.named = named;
    }

    /** The types of the columns that are sent of this row's table, in declared order. */
    Map<Column, FieldType> of(Row row, ChangeStream stream) {
        Table table = row.table();
        Map<String, String> notes = stream.notes();
        Map<String, String> newNotes = new HashMap<>();
        List<Row> sample = new ArrayList<>();
        Map<Column, FieldType> types = new LinkedHashMap<>();
        for (Column column : table.columns()) {
            if (selection.sends(table, column)) {
                types.put(column, settled(table, column).orElseGet(() -> {
                    String key = "type %s.%s %s"
                            .formatted(Sql.quote(table.name()), Sql.quote(column.name()), column.declaredType());
                    if (notes.containsKey(key)) {
                        return FieldType.of(PlainType.valueOf(notes.get(key)));
                    }
                    if (sample.isEmpty()) {
                        // The row itself may be gone by where the stream has been read to.
                        sample.add(row);
                        sample.addAll(stream.sample(table.name(), TypeChoice.SAMPLE_ROWS));
                    }
                    PlainType chosen = TypeChoice.choose(table, column, sample);
                    newNotes.put(key, chosen.name());
                    return FieldType.of(chosen);
                }));
            }
        }
        if (!newNotes.isEmpty()) {
            stream.putNotes(newNotes);
        }
        return types;
    }

    private Optional<FieldType> settled(Table table, Column column) {
        return selection
                .mask(table, column)
                .filter(mask -> mask.kind() != Mask.Kind.TRUNCATION)
                .map(mask -> FieldType.of(PlainType.STRING))
                .or(() -> Rule.first(named, Selection.qualified(table, column)))
                .or(() -> TypeChoice.declared(column).map(FieldType::of));
    }
}
