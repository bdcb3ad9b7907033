package io.rowtail.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.cli.source.ConnectorJson;
import io.rowtail.contract.Contract;
import io.rowtail.selection.ApprovalScope;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.RowFilter;
import io.rowtail.selection.Selection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The connector's table lists, column lists, masks and row filters, as options. */
public final class SelectionOptions {
    private static final List<String> LISTS = List.of(
            Selection.TABLE_INCLUDE,
            Selection.TABLE_EXCLUDE,
            Selection.COLUMN_INCLUDE,
            Selection.COLUMN_EXCLUDE,
            Selection.COPY_ALLOW);

    @Option(
            names = "--hide",
            paramLabel = "SETTING=PATTERNS",
            description = "One of the connector's table lists, column lists, masks or row filters, such as"
                    + " column.exclude.list=users.email. Can be repeated.")
    List<String> given = new ArrayList<>();

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "Take those settings from a connector's JSON, or from a JSON object of them.")
    @Nullable
    Path file;

    private @Nullable Map<String, String> settings;

    /** A list that is given twice has the patterns of both. The file is read once, as it may be a pipe. */
    public Map<String, String> settings() {
        if (settings == null) {
            Map<String, String> all = new TreeMap<>();
            if (file != null) {
                read(file, all);
            }
            for (String setting : given) {
                // A salt can have the sign in it too, and so can a pattern.
                int equals = setting.contains(".salt.") && !RowFilter.isSetting(setting.strip())
                        ? setting.lastIndexOf('=')
                        : setting.indexOf('=');
                if (equals < 0 || setting.substring(equals + 1).isBlank()) {
                    throw new RowtailException(
                            "--hide takes SETTING=PATTERNS, such as column.exclude.list=users.email.");
                }
                add(all, setting.substring(0, equals).strip(), setting.substring(equals + 1));
            }
            settings = all;
        }
        return settings;
    }

    private static void read(Path file, Map<String, String> settings) {
        for (Map.Entry<String, JsonNode> setting :
                ConnectorJson.read(file).config().properties()) {
            String name = setting.getKey().strip();
            String lowerCase = name.toLowerCase(Locale.ROOT);
            if (LISTS.contains(lowerCase) || Selection.looksLikeFilter(lowerCase)) {
                if (!setting.getValue().isTextual()) {
                    throw new RowtailException("In %s, %s must be a string, with commas between its patterns."
                            .formatted(file, Mask.withoutSalt(name)));
                }
                add(settings, name, setting.getValue().asText());
            }
        }
        if (settings.isEmpty()) {
            throw new RowtailException(
                    "%s has no table list, column list, mask or row filter. Add one, or leave out --config."
                            .formatted(file));
        }
    }

    private static void add(Map<String, String> settings, String name, String patterns) {
        if (RowFilter.isSetting(name)) {
            RowFilter.check(name, patterns);
            settings.merge(name, patterns.strip(), "(%s\n) AND (%s\n)"::formatted);
            return;
        }
        if (Mask.isSetting(name)) {
            Mask.parse(name);
        } else if (!LISTS.contains(name)) {
            throw new RowtailException("There is no setting '%s' here. Use %s, a mask or a row filter."
                    .formatted(Mask.withoutSalt(name), String.join(", ", LISTS)));
        }
        if (!NamePatterns.parse(patterns).isEmpty()) {
            settings.merge(name, patterns.strip(), (first, second) -> first + "," + second);
        }
    }

    /** For a stream of some local databases, whose names are approved together. */
    public Selection selection(Contract contract, Supplier<? extends Collection<Path>> databases) {
        return new Selection(
                settings(),
                null,
                new ApprovalScope(
                        () -> contract,
                        ApprovalScope.OWN,
                        databases,
                        file -> Databases.checkCapturable(file).tables(),
                        "--hide '%s'"));
    }

    /** Refuses a misspelled name, which would hide nothing. For a new stream: a migration may take a name away later. */
    public void check(Function<NameQuery, DatabaseSchema.Checked> databases) {
        DatabaseSchema.Checked checked = databases.apply(NameQuery.of(settings()));
        if (!checked.problems().isEmpty()) {
            NameCheck.Problem first = checked.problems().get(0);
            throw new RowtailException(Mask.withoutSalt(first.setting()) + ": " + first.message());
        }
        checked.schema().checkChoice(new Selection(settings())::captures);
    }
}
