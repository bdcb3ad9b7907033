package io.rowtail.selection;

import static io.rowtail.contract.ContractJson.JSON;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonProcessingException;
import io.rowtail.RowtailException;
import io.rowtail.schema.ColumnName;
import io.rowtail.selection.Approvals.Doubt;
import io.rowtail.selection.Approvals.OfTable;
import io.rowtail.selection.Approvals.Shape;
import io.rowtail.support.Sql;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Reads the notes of releases up to 0.2.0, which list each table with the earlier names of its data. What they sent is
 * approved, and what they hid is withheld or keeps its mask.
 */
public final class LegacyNotes {
    private static final String LABEL = "hiding.";

    @JsonIgnoreProperties(ignoreUnknown = true)
    private record TableNote(String name, List<String> origins, boolean recent, List<ColumnNote> columns) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    private record ColumnNote(String name, String type, List<ColumnName> origins) {}

    private LegacyNotes() {}

    /** Those among a store's labels. */
    public static Map<String, String> among(Map<String, String> labels) {
        Map<String, String> notes = new TreeMap<>(labels);
        notes.entrySet().removeIf(label -> !label.getKey().startsWith(LABEL));
        return notes;
    }

    static Approvals add(Collection<String> notes, HidingLayer layer, Approvals approvals) {
        approvals.closed |= layer.hasSecret();
        for (String note : notes.stream().filter(text -> !text.isEmpty()).toList()) {
            TableNote table = parse(note);
            OfTable known = approvals.entry(table.name);
            known.original |= !table.recent;
            table.origins.stream()
                    .filter(origin -> !layer.listsAdmit(origin) && !layer.allows(table.name))
                    .forEach(origin -> known.copyOf = origin);
            table.columns.forEach(column -> add(column, table.name, layer, known));
            Shape shape = new Shape(
                    table.columns.stream()
                            .map(column -> Sql.foldCase(column.name))
                            .toList(),
                    table.columns.stream()
                            .map(column -> Sql.foldCase(column.type))
                            .toList(),
                    new TreeSet<>());
            boolean hidesAny = layer.excludes(table.name)
                    || known.copyOf != null
                    || !known.doubts.isEmpty()
                    || shape.columns().stream().anyMatch(column -> layer.isSecret(new ColumnName(table.name, column)));
            if (hidesAny && known.shapes.stream().noneMatch(shape::isLike)) {
                known.shapes.add(shape);
            }
        }
        return approvals;
    }

    private static void add(ColumnNote column, String table, HidingLayer layer, OfTable known) {
        boolean isAllowed = layer.allows(new ColumnName(table, column.name).qualified());
        // A whole copy of an excluded table is withheld, and can be allowed, as a table.
        boolean heedsTables = known.copyOf == null && !layer.allows(table);
        List<ColumnName> hidden = column.origins.stream()
                .filter(origin -> !isAllowed
                        && (!layer.listsAdmit(origin)
                                || layer.mask(origin).isPresent()
                                || (heedsTables && !layer.listsAdmit(origin.table()))))
                .toList();
        if (hidden.isEmpty()) {
            known.approved.add(Sql.foldCase(column.name));
            return;
        }
        Doubt doubt = known.doubts.computeIfAbsent(Sql.foldCase(column.name), name -> new Doubt());
        hidden.forEach(origin -> doubt.origins.add(Sql.foldCase(origin.qualified())));
        if (hidden.stream().allMatch(origin -> layer.listsAdmit(origin) && layer.listsAdmit(origin.table()))) {
            doubt.maskedAs = hidden.stream()
                    .min(Comparator.comparing(origin -> layer.mask(origin).orElseThrow(), Mask.STRONGEST_FIRST))
                    .orElseThrow();
        }
    }

    private static TableNote parse(String note) {
        try {
            return JSON.readValue(note, TableNote.class);
        } catch (JsonProcessingException e) {
            throw new RowtailException(
                    "The notes on where hidden data has moved are damaged. Hide each such table and column by its "
                            + "present name, and then start with a new store or ledger.",
                    e);
        }
    }
}
