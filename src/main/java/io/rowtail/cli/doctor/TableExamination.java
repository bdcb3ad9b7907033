package io.rowtail.cli.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.engine.LiveRows;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.contract.Contract;
import io.rowtail.diff.Row;
import io.rowtail.mapping.Survey;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import io.rowtail.support.Sql;
import io.rowtail.typing.AgreedTypes;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.ReleasedTypes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads every row of some databases twice: to choose the types as a connector would, and to check each value against them. */
final class TableExamination {
    private static final int ROWS_PER_UPDATE = 4096;

    /** The databases whose rows could not be read, and why. */
    final Map<Path, RowtailException> unread = new LinkedHashMap<>();

    private final List<DatabaseInfo> databases;
    private final Selection selection;
    private final ColumnTypes types;
    private final ProgressLine progress;
    /** For each definition of a captured table, the databases that have it. */
    private final Map<Table, List<Path>> filesByTable = new LinkedHashMap<>();

    private long rowsRead;

    TableExamination(
            List<DatabaseInfo> databases, ColumnTypes.Policy policy, Contract contract, ProgressLine progress) {
        this.databases = databases;
        this.progress = progress;
        selection = policy.selection();
        AgreedTypes agreed = new AgreedTypes(contract.draft(), new AgreedTypes.Cache(false));
        types = new ColumnTypes(policy, agreed, new ReleasedTypes(agreed, Map.of(), false, any -> {}), any -> {});
        databases.forEach(database -> captured(database)
                .forEach(table -> filesByTable
                        .computeIfAbsent(table, any -> new ArrayList<>())
                        .add(database.file())));
    }

    /** For each definition of a captured table. */
    Map<Table, RowFindings> run(long maxRowBytes) {
        Map<Table, Survey> surveys = new HashMap<>();
        filesByTable.keySet().forEach(table -> surveys.put(table, types.questions(sent(table))));
        for (DatabaseInfo database : databases) {
            surveys.putAll(read(database, rows -> {
                Map<Table, Survey> further = new HashMap<>();
                surveys.forEach((table, survey) -> {
                    further.put(table, survey.copy());
                    rows.forEach(
                            table.name(),
                            counted(
                                    "choosing types",
                                    requireNonNull(further.get(table)).reader()));
                });
                return further;
            }));
        }
        Map<Table, List<TypedColumn>> chosen = new HashMap<>();
        filesByTable
                .keySet()
                .forEach(table -> chosen.put(table, types.of(sent(table), requireNonNull(surveys.get(table)))));
        Map<Table, RowFindings> all = new LinkedHashMap<>();
        rowsRead = 0;
        for (DatabaseInfo database : databases) {
            String where = databases.size() > 1 ? " in " + database.file() : "";
            read(database, rows -> {
                        Map<Table, RowFindings> own = new LinkedHashMap<>();
                        for (Table table : captured(database)) {
                            RowFindings found = new RowFindings(
                                    table, requireNonNull(chosen.get(table)), selection, maxRowBytes, where);
                            Predicate<Row> isSent = selection.admitsRows(table, database.encoding());
                            rows.forEach(table.name(), counted("checking values", row -> {
                                if (isSent.test(row)) {
                                    found.add(row);
                                }
                            }));
                            found.finish();
                            own.put(table, found);
                        }
                        return own;
                    })
                    .forEach((table, found) -> all.merge(table, found, RowFindings::plus));
        }
        return all;
    }

    /** A sentence for each column or key that is not declared alike in all databases that have its table. */
    List<String> differences() {
        Map<String, List<Table>> versions = new TreeMap<>();
        filesByTable
                .keySet()
                .forEach(table -> versions.computeIfAbsent(table.name(), any -> new ArrayList<>())
                        .add(table));
        List<String> sentences = new ArrayList<>();
        versions.forEach((name, tables) -> {
            Set<String> columns = new TreeSet<>();
            tables.forEach(table -> sent(table).columns().forEach(column -> columns.add(column.name())));
            for (String column : columns) {
                Map<String, List<Path>> byDeclaration = new TreeMap<>();
                tables.forEach(table -> byDeclaration
                        .computeIfAbsent(declaration(table, column), any -> new ArrayList<>())
                        .addAll(filesByTable.get(table)));
                if (byDeclaration.size() > 1) {
                    sentences.add(byDeclaration.entrySet().stream()
                            .map(way -> "%s in %d, such as %s"
                                    .formatted(
                                            way.getKey(),
                                            way.getValue().size(),
                                            way.getValue().get(0)))
                            .collect(joining(
                                    "; ", "The databases differ in %s.%s: it is ".formatted(name, column), "")));
                }
            }
        });
        return sentences;
    }

    private static String declaration(Table table, String name) {
        if (table.indexOf(name) < 0) {
            return "absent";
        }
        Column column = table.columns().get(table.indexOf(name));
        String type = column.declaredType().isEmpty() ? "untyped" : Sql.foldCase(column.declaredType());
        return column.keyPosition() > 0 ? type + " and in the key" : type;
    }

    private <T> Map<Table, T> read(DatabaseInfo database, Function<LiveRows, Map<Table, T>> reader) {
        try {
            return unread.containsKey(database.file()) ? Map.of() : LiveRows.read(database.file(), reader);
        } catch (RowtailException e) {
            unread.put(database.file(), e);
            return Map.of();
        }
    }

    private List<Table> captured(DatabaseInfo database) {
        return database.tables().stream()
                .filter(table -> table.isReadable() && selection.captures(table))
                .toList();
    }

    private Table sent(Table table) {
        List<Column> columns = table.columns().stream()
                .filter(column -> selection.sends(table, column))
                .toList();
        return new Table(table.name(), columns, table.kind(), table.shadow(), "");
    }

    private Consumer<Row> counted(String activity, Consumer<Row> reader) {
        return reader.andThen(row -> {
            if (++rowsRead % ROWS_PER_UPDATE == 0) {
                progress.update(() -> "%s: %,d rows so far".formatted(activity, rowsRead));
            }
        });
    }
}
