package io.rowtail.cli;

import io.rowtail.RowtailException;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** The options that {@code watch} and {@code diff} share. */
final class OutputOptions {
    @Option(names = "--json", description = "Print one JSON object per change.")
    boolean json;

    @Option(names = "--table", paramLabel = "NAME", description = "Report only this table. Can be repeated.")
    List<String> names = new ArrayList<>();

    ChangeWriter writer() {
        return json ? new JsonWriter(Main.stdout()) : new TextWriter(Main.stdout());
    }

    /** Which tables to report, after checking that each name is one of those that exist. */
    Predicate<Table> tables(Supplier<List<DatabaseInfo>> inspect) {
        if (names.isEmpty()) {
            return table -> !table.shadow();
        }
        List<DatabaseInfo> databases = inspect.get();
        List<String> known = databases.stream()
                .flatMap(database -> database.tables().stream())
                .map(Table::name)
                .distinct()
                .toList();
        for (String name : names) {
            if (known.stream().noneMatch(table -> isNamed(table, name))) {
                throw new RowtailException(databases.stream()
                        .flatMap(database -> database.refusals().entrySet().stream())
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
        Predicate<Table> chosen = table -> names.stream().anyMatch(name -> isNamed(table.name(), name));
        databases.forEach(database ->
                Databases.checkChoice(database.tables().stream().filter(chosen).toList()));
        return chosen;
    }

    /** As in SQL, the case of ASCII letters does not matter, and that of other letters does. */
    private static boolean isNamed(String table, String name) {
        return table.equalsIgnoreCase(name) && nonAscii(table).equals(nonAscii(name));
    }

    private static String nonAscii(String text) {
        return text.replaceAll("\\p{ASCII}", "");
    }
}
