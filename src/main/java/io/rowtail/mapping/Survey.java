package io.rowtail.mapping;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What all rows of a table say about some columns' types. It keeps no value, and travels to an agent and back as JSON. */
public record Survey(String table, List<ColumnSurvey> columns) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** One that goes on from here by itself. */
    public Survey copy() {
        return JSON.convertValue(this, Survey.class);
    }

    /** Has only some of its columns answered. The others stay as they are. */
    public Survey answer(Set<String> names, UnaryOperator<Survey> source) {
        List<ColumnSurvey> asked =
                columns.stream().filter(column -> names.contains(column.name)).toList();
        List<ColumnSurvey> all =
                new ArrayList<>(asked.isEmpty() ? asked : source.apply(new Survey(table, asked)).columns);
        columns.stream().filter(column -> !names.contains(column.name)).forEach(all::add);
        return new Survey(table, all);
    }

    /** Takes rows of any version of the table. */
    public Consumer<Row> reader() {
        return new Consumer<>() {
            private @Nullable Table version;
            private int[] places = {};

            @Override
            @SuppressWarnings("ReferenceEquality") // Rows of one version share one instance.
            public void accept(Row row) {
                if (row.table() != version) {
                    version = row.table();
                    places = columns.stream()
                            .mapToInt(column -> row.table().indexOf(column.name))
                            .toArray();
                }
                for (int i = 0; i < places.length; i++) {
                    if (places[i] >= 0) {
                        columns.get(i).add(row.values().get(places[i]));
                    }
                }
            }
        };
    }
}
