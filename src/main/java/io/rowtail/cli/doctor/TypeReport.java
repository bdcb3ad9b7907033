package io.rowtail.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.rowtail.cli.doctor.RowFindings.Count;
import io.rowtail.cli.doctor.RowFindings.Kind;
import io.rowtail.cli.output.Terminal;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.support.Names;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Says what the connector makes of each table, and collects the warnings and the settings that would help. It shows no value. */
final class TypeReport {

    private static final int POSTGRES_NAME_BYTES = 63;
    private static final Set<String> POSTGRES_COLUMNS = Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

    final Set<String> warnings = new LinkedHashSet<>();
    private final Selection selection;
    private final Consumer<String> out;
    private final Map<String, ColumnType> typeRules = new LinkedHashMap<>();
    private boolean misfitsRemain;

    TypeReport(Selection selection, Consumer<String> out) {
        this.selection = selection;
        this.out = out;
    }

    void describe(Table table, String topic, RowFindings found) {
        List<Column> key = selection.key(table);
        out.accept("");
        out.accept("%s  topic %s  key %s"
                .formatted(
                        table.name(),
                        topic,
                        key.isEmpty()
                                ? Names.ROWID + " (no primary key: VACUUM may renumber the rows)"
                                : key.stream().map(Column::name).collect(joining(", "))));
        checkName("Table " + table.name(), table.name(), table.name().contains("."));
        found.counts.forEach(
                (kind, count) -> warnings.add(table.name() + ": " + sentence(kind, count, found.rows, "rows")));
        List<List<String>> lines = new ArrayList<>();
        for (RowFindings.OfColumn column : found.columns) {
            // A decimal of unknown scale is sent as the double that SQLite has stored.
            ColumnType sent = column.typed.type() == PlainType.DECIMAL ? PlainType.FLOAT64 : column.typed.type();
            String type = sent.toString().replaceFirst("\\((auto|text)\\)", "");
            lines.add(List.of(
                    column.typed.column().name(), type.toUpperCase(Locale.ROOT), examine(table, column, found.rows)));
        }
        Terminal.columns(lines).forEach(line -> out.accept("  " + line));
    }

    /** Names the tables that are captured only on request, and the columns that are sent although a namesake is hidden. */
    void describeLeftOut(List<Table> tables, Selection secrets) {
        Map<String, String> hidden = new HashMap<>();
        for (Table table : tables) {
            if (table.shadow() && table.isReadable() && !selection.captures(table)) {
                String what = table.isFullText()
                        ? "is a full-text table"
                        : "holds the data of a virtual table, an index or a tool";
                out.accept("");
                out.accept("%s  %s, and is captured only when named".formatted(table.name(), what));
            }
            table.columns().stream()
                    .filter(column -> isHidden(secrets, table, column))
                    .forEach(column ->
                            hidden.putIfAbsent(Sql.foldCase(column.name()), Selection.qualified(table, column)));
        }
        for (Table table : tables) {
            for (Column column : selection.captures(table) ? table.columns() : List.<Column>of()) {
                String namesake = hidden.get(Sql.foldCase(column.name()));
                if (namesake != null && !isHidden(secrets, table, column)) {
                    warnings.add(
                            "%s is sent, and has the name of %s, which is hidden. Hide it too if it holds the same data"
                                    .formatted(Selection.qualified(table, column), namesake));
                }
            }
        }
    }

    private static boolean isHidden(Selection selection, Table table, Column column) {
        return !selection.sends(table, column)
                || selection
                        .mask(table, column)
                        .filter(mask -> mask.kind() != Mask.Kind.TRUNCATION)
                        .isPresent();
    }

    /** As lines of a connector's JSON. */
    List<String> suggestions(String presentRules) {
        List<String> settings = new ArrayList<>();
        if (!typeRules.isEmpty()) {
            String rules = typeRules.entrySet().stream()
                    .map(rule -> rule.getKey() + ":" + rule.getValue())
                    .collect(joining(";", "", presentRules.isEmpty() ? "" : ";" + presentRules));
            settings.add("\"column.types\": \"" + rules.replace("\\", "\\\\") + "\"" + (misfitsRemain ? "," : ""));
        }
        if (misfitsRemain) {
            settings.add("\"misfit.handling.mode\": \"null\"");
        }
        return settings;
    }

    private String examine(Table table, RowFindings.OfColumn found, long rows) {
        TypedColumn typed = found.typed;
        Column column = typed.column();
        String name = Selection.qualified(table, column);
        checkName("Column " + name, column.name(), POSTGRES_COLUMNS.contains(Sql.foldCase(column.name())));
        List<String> parts =
                new ArrayList<>(List.of(column.declaredType().isEmpty() ? "untyped" : column.declaredType()));
        found.counts.forEach((kind, count) -> {
            parts.add(sentence(kind, count, rows, "values"));
            if (kind != Kind.ADJUSTED) {
                warnings.add("%s, sent as %s: %s".formatted(name, typed.type(), sentence(kind, count, rows, "values")));
            }
        });
        if (typed.request().inKey() && found.declared != null && !found.counts.containsKey(Kind.UNDECLARED)) {
            warnings.add("%s is sent as %s, since its keys could collide as %s"
                    .formatted(name, typed.type(), found.declared));
        }
        String rule = NamePatterns.quote(table.name()) + "." + NamePatterns.quote(column.name());
        if (found.counts.containsKey(Kind.NUL)) {
            typeRules.put(rule, PlainType.BYTES);
        } else if (found.hasValues && !found.hints.isEmpty()) {
            parts.add("looks like " + found.hints.get(0));
            typeRules.put(rule, found.hints.get(0));
        } else if (found.counts.containsKey(Kind.UNDECLARED)) {
            // Naming the type that it has says that this is meant.
            typeRules.put(rule, typed.type());
        }
        misfitsRemain |=
                found.counts.containsKey(Kind.MISFIT) && !typed.request().inKey();
        return String.join("; ", parts);
    }

    private void checkName(String what, String name, boolean isRefused) {
        if (name.getBytes(UTF_8).length > POSTGRES_NAME_BYTES) {
            warnings.add(what + " has a name of over 63 bytes, which PostgreSQL cuts, so that a sink cannot find it");
        } else if (isRefused) {
            warnings.add(what
                    + (name.contains(".")
                            ? " has a dot in its name, which a JDBC sink takes for a schema's"
                            : " has the name of a system column, which PostgreSQL refuses"));
        }
    }

    private static String sentence(Kind kind, Count count, long rows, String noun) {
        String first = count.first().isEmpty() ? "" : ", the first" + count.first();
        return "%d of %d %s %s%s".formatted(count.rows(), rows, noun, kind.words, first);
    }
}
