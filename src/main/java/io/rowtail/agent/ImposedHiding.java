package io.rowtail.agent;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.DatabaseSchema;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** The agent's own exclusions and masks. What they exclude is not named in schemas either. Thread-safe. */
final class ImposedHiding {
    private final Map<String, String> settings;
    /** Only asked about names, as its masks are for one thread. */
    private final Selection names;

    ImposedHiding(Map<String, String> settings) {
        this.settings = settings;
        names = new Selection(settings);
    }

    Messages.Hiding digest() {
        return new Messages.Hiding(Selection.digest(settings));
    }

    /** For one stream. */
    Selection under(Map<String, String> consumers) {
        return new Selection(consumers, new Selection(settings));
    }

    /**
     * Refuses a misspelt pattern at the start. One that has passed before is let through, as the subscriptions have to be
     * recorded after a migration too.
     */
    void checkNewSettings(Supplier<Optional<DatabaseSchema>> databases, Path state) {
        Path file = state.resolve(".agent.hide");
        try {
            List<String> passed = Files.exists(file) ? Files.readAllLines(file) : List.of();
            Map<String, String> untried = new HashMap<>(settings);
            untried.entrySet().removeIf(setting -> passed.contains(fingerprint(setting)));
            Optional<DatabaseSchema> schema = untried.isEmpty() ? Optional.empty() : databases.get();
            if (schema.isPresent()) {
                refuseMisfit("--hide", NameQuery.of(untried), schema.get());
                Files.write(
                        file,
                        settings.entrySet().stream()
                                .map(ImposedHiding::fingerprint)
                                .toList());
            }
        } catch (IOException e) {
            throw new RowtailException("Cannot use %s: %s. Put that right.".formatted(file, e), e);
        }
    }

    /** Only this is stored, as a mask's name has its salt. */
    private static String fingerprint(Map.Entry<String, String> setting) {
        return Selection.digest(Map.ofEntries(setting));
    }

    /**
     * Refuses a new subscription while a pattern hides nothing. One that exists follows hidden data through the
     * migrations that it sees, but a new one knows only the names.
     */
    void checkNewSubscription(Supplier<DatabaseSchema> database) {
        Map<String, String> exclusions = new HashMap<>(settings);
        exclusions.keySet().removeAll(List.of(Selection.TABLE_INCLUDE, Selection.COLUMN_INCLUDE));
        if (!exclusions.isEmpty()) {
            refuseMisfit("--hide", NameQuery.of(exclusions), database.get());
        }
    }

    /** Refuses a consumer's selection if one of its changed settings names what is not there for it. */
    void checkNames(Map<String, String> selection, Map<String, String> changed, DatabaseSchema schema) {
        refuseMisfit(
                "The selection", new NameQuery(selection, NameQuery.of(changed).lookups(), false), show(schema));
    }

    private static void refuseMisfit(String what, NameQuery query, DatabaseSchema schema) {
        List<NameCheck.Problem> problems = schema.check(query).problems();
        if (!problems.isEmpty()) {
            throw new RowtailException(what + " does not fit the database. "
                    + problems.stream().map(NameCheck.Problem::message).collect(joining(" ")));
        }
    }

    /** What any consumer may know. */
    DatabaseSchema show(DatabaseSchema schema) {
        return shown(schema, names);
    }

    /** Checks a consumer's settings against what it may know, and leaves out of the answer what they hide. */
    DatabaseSchema.Checked check(NameQuery query, DatabaseSchema schema) {
        DatabaseSchema known = show(schema);
        return new DatabaseSchema.Checked(
                shown(known, new Selection(query.selection())),
                known.check(query).problems());
    }

    private static DatabaseSchema shown(DatabaseSchema schema, Selection selection) {
        boolean hides = selection.hidesAnything();
        Map<String, String> refusals = new HashMap<>(schema.refusals());
        refusals.keySet().removeIf(name -> hides && !selection.asksFor(name));
        return new DatabaseSchema(
                schema.tables().stream()
                        .filter(table -> !hides || selection.captures(table))
                        .map(table -> outline(table, selection))
                        .toList(),
                refusals);
    }

    /** Without the defaults and the SQL, which can have hidden data. */
    private static Table outline(Table table, Selection selection) {
        List<Column> columns = table.columns().stream()
                .filter(column -> selection.sends(table, column))
                .map(it ->
                        new Column(it.name(), it.declaredType(), it.notNull(), null, it.keyPosition(), it.generated()))
                .toList();
        return new Table(
                table.name(), columns, table.kind(), table.shadow(), table.isFullText() ? "CREATE VIRTUAL TABLE" : "");
    }
}
