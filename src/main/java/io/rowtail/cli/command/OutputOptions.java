package io.rowtail.cli.command;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.cli.output.ChangeWriter;
import io.rowtail.cli.output.JsonWriter;
import io.rowtail.cli.output.SchemaEdit;
import io.rowtail.cli.output.TextWriter;
import io.rowtail.diff.Change;
import io.rowtail.schema.Table;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.Selection;
import io.rowtail.support.Sql;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that {@code watch} and {@code diff} share. */
final class OutputOptions {
    @Option(names = "--json", description = "Print one JSON object per change.")
    boolean json;

    @Option(names = "--table", paramLabel = "NAME", description = "Report only this table. Can be repeated.")
    List<String> names = new ArrayList<>();

    @Option(
            names = "--schema",
            description = "Print schema changes in JSON and in snapshots too, and mark each transaction's end.")
    boolean schema;

    @Mixin
    SelectionOptions selection = new SelectionOptions();

    ChangeWriter writer(OutputStream out) {
        return json ? new JsonWriter(out) : new TextWriter(out);
    }

    /** What a stream has to deliver for this output. */
    ChangeFilter filter(Selection chosen) {
        return filter(chosen, purpose());
    }

    /** The same as data, which is all that an agent gets. */
    StreamOptions subscription() {
        StreamOptions settings = new StreamOptions();
        settings.purpose = purpose();
        settings.schemaChanges = settings.purpose.followsSchema();
        settings.selection = settingsWithNames();
        return settings;
    }

    /** An agent knows only patterns, so each name of {@code --table} becomes one. */
    private Map<String, String> settingsWithNames() {
        Map<String, String> settings = new HashMap<>(selection.settings());
        for (String name : names) {
            settings.merge(Selection.TABLE_INCLUDE, NamePatterns.quote(name), (first, second) -> first + "," + second);
        }
        return settings;
    }

    private ChangeFilter.Purpose purpose() {
        return json && !schema ? ChangeFilter.Purpose.ROWS : ChangeFilter.Purpose.SCHEMA;
    }

    ChangeFilter filter(Selection chosen, ChangeFilter.Purpose purpose) {
        ChangeFilter filter = ChangeFilter.of(chosen, purpose);
        return names.isEmpty() ? filter : filter.withTables(table -> isChosen(table.name()));
    }

    boolean showsSchemaChange(Change change, boolean inSnapshot) {
        return (schema || !(json || inSnapshot)) && concerns(change);
    }

    /** Whether a change of the schema has to do with the tables of {@code --table}. */
    boolean concerns(Change change) {
        return names.isEmpty() || isChosen(requireNonNull(SchemaEdit.of(change)).table());
    }

    /**
     * Checks that the options name tables and columns that exist.
     *
     * @param isNew false for a stream that resumes, whose patterns were checked when it began
     */
    void check(Function<NameQuery, DatabaseSchema.Checked> databases, boolean isNew) {
        Map<String, String> settings = selection.settings();
        if (!names.isEmpty()) {
            if (settings.containsKey(Selection.TABLE_INCLUDE) || settings.containsKey(Selection.TABLE_EXCLUDE)) {
                throw new RowtailException("Choose the tables either with --table or with a table list, not both.");
            }
            // The other tables are the choices to offer for a name that is wrong.
            Map<String, String> withOthers = settingsWithNames();
            withOthers.merge(Selection.TABLE_INCLUDE, ",.*", String::concat);
            checkNames(
                    databases.apply(new NameQuery(withOthers, List.of(), false)).schema());
        }
        if (isNew && !settings.isEmpty()) {
            selection.check(databases);
        }
    }

    private void checkNames(DatabaseSchema schema) {
        List<String> known =
                schema.tables().stream().map(Table::name).distinct().toList();
        for (String name : names) {
            if (known.stream().noneMatch(table -> isNamed(table, name))) {
                throw new RowtailException(schema.refusals().entrySet().stream()
                        .filter(refusal -> isNamed(refusal.getKey(), name))
                        .map(Map.Entry::getValue)
                        .findFirst()
                        .orElse("There is no table '%s' to capture; %s."
                                .formatted(
                                        name,
                                        known.isEmpty()
                                                ? "create it first"
                                                : "choose among " + String.join(", ", known))));
            }
        }
        schema.checkChoice(table -> isChosen(table.name()));
    }

    private boolean isChosen(String table) {
        return names.stream().anyMatch(name -> isNamed(table, name));
    }

    private static boolean isNamed(String table, String name) {
        return Sql.foldCase(table).equals(Sql.foldCase(name));
    }
}
