package io.rowtail.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.capture.Event;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.PatternCheck;
import io.rowtail.selection.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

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
    void checkNewSettings(List<Path> databases, Path state) {
        Path file = state.resolve(".agent.hide");
        try {
            List<String> passed = Files.exists(file) ? Files.readAllLines(file) : List.of();
            Map<String, String> untried = new HashMap<>(settings);
            untried.entrySet().removeIf(setting -> passed.contains(fingerprint(setting)));
            if (!untried.isEmpty() && !databases.isEmpty()) {
                check(untried, databases);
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
        return UUID.nameUUIDFromBytes(setting.toString().getBytes(UTF_8)).toString();
    }

    /**
     * Refuses a new subscription while a pattern hides nothing. One that exists follows hidden data through the
     * migrations that it sees, but a new one knows only the names.
     */
    void checkNewSubscription(Path database) {
        if (names.hidesAnything()) {
            check(settings, List.of(database));
        }
    }

    private static void check(Map<String, String> settings, List<Path> databases) {
        List<Table> tables = new ArrayList<>();
        for (Path database : databases) {
            try {
                tables.addAll(Databases.inspect(database).tables());
            } catch (RowtailException e) {
                // A broken file stops only itself.
                if (databases.size() == 1) {
                    throw e;
                }
            }
        }
        PatternCheck check = new PatternCheck(tables, Map.of());
        List<String> problems = new ArrayList<>();
        settings.forEach((key, text) -> {
            if (key.equals(Selection.TABLE_EXCLUDE)) {
                problems.addAll(check.ofTables(NamePatterns.parse(text)));
            } else if (key.equals(Selection.COLUMN_EXCLUDE) || Mask.isSetting(key)) {
                problems.addAll(check.ofHiddenColumns(NamePatterns.parse(text)));
            }
        });
        if (!problems.isEmpty()) {
            throw new RowtailException("The agent's own hiding does not fit: " + String.join(" ", problems));
        }
    }

    Messages.DatabaseSchema schema(Path database) {
        DatabaseInfo info = Databases.checkCapturable(database);
        List<Table> tables = info.tables().stream()
                .filter(table -> !names.hidesAnything() || names.captures(table))
                .map(table -> new Table(
                        table.name(),
                        shownColumns(table).stream()
                                .map(it -> new Column(
                                        it.name(),
                                        it.declaredType(),
                                        it.notNull(),
                                        null,
                                        it.keyPosition(),
                                        it.generated()))
                                .toList(),
                        table.kind(),
                        table.shadow(),
                        table.isFullText() ? "CREATE VIRTUAL TABLE" : ""))
                .toList();
        return new Messages.DatabaseSchema(tables, names.hidesAnything() ? Map.of() : new HashMap<>(info.refusals()));
    }

    /** The stream has taken the hidden values out, but leaves the names of excluded columns in definitions. */
    Event withoutNames(Event event) {
        return event.change() instanceof SchemaChange change
                ? new Event(
                        event.transaction(),
                        new SchemaChange(withoutNames(change.before()), withoutNames(change.after())),
                        event.section(),
                        event.index(),
                        event.order(),
                        event.tableOrder(),
                        event.totals())
                : event;
    }

    private @Nullable Table withoutNames(@Nullable Table table) {
        return table == null
                ? null
                : new Table(table.name(), shownColumns(table), table.kind(), table.shadow(), table.sql());
    }

    private List<Column> shownColumns(Table table) {
        return table.columns().stream()
                .filter(column -> names.sends(table, column))
                .toList();
    }
}
