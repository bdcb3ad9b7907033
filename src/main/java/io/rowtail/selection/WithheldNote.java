package io.rowtail.selection;

import static io.rowtail.contract.ContractJson.JSON;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import io.rowtail.RowtailException;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a stream has {@linkplain HidingGuard#withheld withheld}, as it notes that for its next start. A table's rows are
 * owed again once such a column is allowed.
 */
public record WithheldNote(Map<String, String> columns) {
    public static final String NAME = "withheld";

    /** Finds it among a stream's labels or notes. */
    public static WithheldNote in(Map<String, String> notes) {
        String text = notes.get(NAME);
        if (text == null) {
            return new WithheldNote(Map.of()); // A command that hides nothing loads no JSON parser.
        }
        try {
            return new WithheldNote(JSON.readValue(text, new TypeReference<TreeMap<String, String>>() {}));
        } catch (JsonProcessingException e) {
            throw new RowtailException("The note of what is withheld is damaged. Restore the store or ledger.", e);
        }
    }

    public WithheldNote and(Map<String, String> more) {
        Map<String, String> all = new TreeMap<>(columns);
        all.putAll(more);
        return new WithheldNote(all);
    }

    /** Whether one of the table's columns has been withheld and is sent now. There is no guard if nothing is hidden. */
    public boolean owes(Table table, @Nullable HidingGuard guard) {
        return table.columns().stream()
                .anyMatch(column -> columns.containsKey(Selection.qualified(table, column))
                        && (guard == null || guard.sends(table, column)));
    }

    /** Whether no row of a table has been sent. In doubt, as when it is not among these, that is so. */
    public boolean covers(String name, List<Table> tables, Selection selection) {
        return columns.keySet().stream().anyMatch(column -> column.startsWith(name + "."))
                && tables.stream()
                        .filter(table -> table.name().equals(name))
                        .allMatch(table -> table.columns().stream()
                                .filter(column -> selection.sends(table, column))
                                .allMatch(column -> columns.containsKey(Selection.qualified(table, column))));
    }

    public String text() {
        return JSON.valueToTree(columns).toString();
    }
}
