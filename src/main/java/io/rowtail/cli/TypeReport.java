package io.rowtail.cli;

import static java.util.stream.Collectors.joining;

import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.NamedType;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.mapping.TypeHints;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Says what the connector makes of each column, and collects the settings that would help. It shows no value. */
final class TypeReport {
    private static final Pattern SPECIAL = Pattern.compile("[\\p{ASCII}&&\\W]");

    private final Map<String, Map<String, String>> notesByConnector;
    private final List<String> typeRules = new ArrayList<>();
    private boolean misfitsRemain;

    TypeReport(Map<String, Map<String, String>> notesByConnector) {
        this.notesByConnector = notesByConnector;
    }

    /** A line for each column, or several where connectors have chosen differently. */
    List<String> describe(Table table, List<Row> sample) {
        List<List<String>> lines = new ArrayList<>();
        for (Column column : table.columns()) {
            List<Value> values = sample.stream()
                    .map(row -> row.get(column.name()))
                    .filter(value -> !(value instanceof Value.Null))
                    .toList();
            String declared = column.declaredType().isEmpty() ? "untyped" : column.declaredType();
            types(table, column, sample).forEach((type, origin) -> {
                String name = type.toString().replaceFirst("\\((auto|text)\\)", "");
                String findings = examine(table, column, type, values, sample.size());
                lines.add(List.of(column.name(), name.toUpperCase(Locale.ROOT), declared + origin + findings));
            });
        }
        String format = "  %-" + width(lines, 0) + "s  %-" + width(lines, 1) + "s  %s";
        return lines.stream().map(line -> format.formatted(line.toArray())).toList();
    }

    /** As lines of a connector's JSON. */
    List<String> suggestions() {
        List<String> settings = new ArrayList<>();
        if (!typeRules.isEmpty()) {
            String rules = String.join(";", typeRules.stream().distinct().toList());
            settings.add("\"column.types\": \"" + rules.replace("\\", "\\\\") + "\"" + (misfitsRemain ? "," : ""));
        }
        if (misfitsRemain) {
            settings.add("\"misfit.handling.mode\": \"null\"");
        }
        return settings;
    }

    /** Each with the words that say where it comes from. */
    private Map<ColumnType, String> types(Table table, Column column, List<Row> sample) {
        Map<ColumnType, String> types = new LinkedHashMap<>();
        TypeChoice.settled(column).ifPresent(type -> types.put(type, ""));
        notesByConnector.forEach((connector, notes) -> {
            String note = notes.get(TypeChoice.noteKey(table.name(), column));
            if (note != null) {
                types.merge(
                        TypeChoice.fromNote(note), ", chosen by " + connector, (all, one) -> all + ", " + connector);
            }
        });
        return types.isEmpty()
                ? Map.of(TypeChoice.DECLARED.choose(table, column, column.keyPosition() > 0, sample), ", by its values")
                : types;
    }

    private String examine(Table table, Column column, ColumnType type, List<Value> values, int sampled) {
        List<String> findings = new ArrayList<>();
        String name = pattern(table.name()) + "." + pattern(column.name());
        long misfits = count(values, value -> isMisfit(column, type, value));
        if (misfits > 0) {
            findings.add("%d of %d sampled values do not fit".formatted(misfits, sampled));
            if (count(values, value -> NamedType.STRING.fit(value) == null) == 0) {
                typeRules.add(name + ":" + NamedType.STRING);
            } else {
                misfitsRemain = true;
            }
        } else {
            TypeHints.of(column, type, values).ifPresent(hint -> {
                findings.add("looks like " + hint);
                typeRules.add(name + ":" + hint);
            });
        }
        long nuls = count(
                values,
                value -> value instanceof Value.Text text && text.value().indexOf('\0') >= 0);
        if (nuls > 0) {
            findings.add("%d of %d sampled values hold NUL, which PostgreSQL refuses in text".formatted(nuls, sampled));
            typeRules.removeIf(rule -> rule.startsWith(name + ":"));
            typeRules.add(name + ":" + NamedType.BYTES);
        }
        return findings.stream().map(finding -> "; " + finding).collect(joining());
    }

    private static boolean isMisfit(Column column, ColumnType type, Value value) {
        Object fitted = type.fit(value);
        return column.keyPosition() > 0
                ? fitted == null || fitted instanceof ColumnType.Inexact
                : fitted == null && !value.equals(TypeChoice.EMPTY_TEXT);
    }

    /** Matches the name, and has none of the characters that separate a setting's parts. */
    private static String pattern(String name) {
        return SPECIAL.matcher(name)
                .replaceAll(match -> "\\\\x%02x".formatted((int) match.group().charAt(0)));
    }

    private static long count(List<Value> values, Predicate<Value> test) {
        return values.stream().filter(test).count();
    }

    private static int width(List<List<String>> lines, int cell) {
        return lines.stream().mapToInt(line -> line.get(cell).length()).reduce(1, Math::max);
    }
}
