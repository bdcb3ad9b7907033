package io.rowtail.connect.record;

import io.rowtail.capture.ChangeStream;
import io.rowtail.connect.config.TypeSettings;
import io.rowtail.diff.Row;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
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
    private final TypeSettings settings;

    ColumnTypes(Selection selection, TypeSettings settings) {
        this.selection = selection;
        this.settings = settings;
    }

    /**
     * The types of a table's columns, in declared order.
     *
     * @param rows those of its rows that are at hand; they may be gone by where the stream has been read to
     */
    Map<Column, ColumnType> of(Table table, List<Row> rows, ChangeStream stream) {
        List<Column> key = selection.key(table);
        Map<String, String> notes = stream.notes();
        Map<String, String> newNotes = new HashMap<>();
        List<Row> sample = new ArrayList<>();
        Map<Column, ColumnType> types = new LinkedHashMap<>();
        for (Column column : table.columns()) {
            types.put(column, settled(table, column).orElseGet(() -> {
                String noteKey = TypeChoice.noteKey(table.name(), column);
                if (notes.containsKey(noteKey)) {
                    return TypeChoice.fromNote(notes.get(noteKey));
                }
                if (sample.isEmpty()) {
                    sample.addAll(rows);
                    sample.addAll(stream.sample(table.name(), TypeChoice.SAMPLE_ROWS));
                }
                // What truncation leaves of a time or a document is neither.
                TypeChoice choice = selection.mask(table, column).isPresent() ? TypeChoice.STORED : settings.choice();
                ColumnType chosen = choice.choose(table, column, key.contains(column), sample);
                newNotes.put(noteKey, chosen.toString());
                return chosen;
            }));
        }
        if (!sample.isEmpty()) {
            stream.putNotes(newNotes);
        }
        return types;
    }

    private Optional<ColumnType> settled(Table table, Column column) {
        return selection
                .mask(table, column)
                .filter(mask -> mask.kind() != Mask.Kind.TRUNCATION)
                .<ColumnType>map(mask -> PlainType.STRING)
                .or(() -> settings.rules().find(table, column))
                .or(() -> TypeChoice.settled(column));
    }
}
