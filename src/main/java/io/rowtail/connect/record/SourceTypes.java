package io.rowtail.connect.record;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Settings;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.support.Names;
import io.rowtail.typing.TypeRules;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The schema parameters in which Debezium passes on how a column is declared. The table is as the stream shows it, so it
 * has no excluded column, and a masked one is TEXT.
 */
final class SourceTypes {
    private static final String PREFIX = "__debezium.source.column.";
    /** Consumers parse these as an int. */
    private static final Pattern SIZE = Pattern.compile("\\(\\s*(\\d{1,9})\\s*(?:,\\s*(\\d{1,9})\\s*)?\\)");

    private final List<Map<String, String>> ofColumns;
    private final Map<String, String> ofRowid;
    private final Map<String, String> ofDatabase;

    SourceTypes(Table table, ConnectorConfig config) {
        NamePatterns names = config.patterns(Settings.PROPAGATE_COLUMNS);
        NamePatterns types = config.patterns(Settings.PROPAGATE_TYPES);
        Function<Column, Map<String, String>> chosen = column ->
                names.matches(Selection.qualified(table, column)) || types.matches(table.name() + "." + type(column))
                        ? describe(column)
                        : Map.of();
        ofColumns = table.columns().stream().map(chosen).toList();
        ofRowid = chosen.apply(new Column(Names.ROWID, "INTEGER", true, null, 0, false));
        ofDatabase = chosen.apply(new Column(Names.DATABASE, "TEXT", true, null, 0, false));
    }

    /** For each field of a row. Rowtail's own count as columns, since ExtractSchemaToNewRecord refuses a field without. */
    List<Map<String, String>> parameters(boolean withRowid, boolean withDatabase) {
        List<Map<String, String>> all = new ArrayList<>(ofColumns);
        if (withRowid) {
            all.add(ofRowid);
        }
        if (withDatabase) {
            all.add(ofDatabase);
        }
        return all;
    }

    private static Map<String, String> describe(Column column) {
        Map<String, String> parameters = new LinkedHashMap<>();
        parameters.put(PREFIX + "type", type(column));
        Matcher size = SIZE.matcher(column.declaredType());
        if (size.find()) {
            parameters.put(PREFIX + "length", size.group(1));
            if (size.group(2) != null) {
                parameters.put(PREFIX + "scale", size.group(2));
            }
        }
        parameters.put(PREFIX + "name", column.name());
        return parameters;
    }

    private static String type(Column column) {
        String declared = TypeRules.declaration(column);
        return declared.isEmpty() ? "ANY" : declared.toUpperCase(Locale.ROOT);
    }
}
