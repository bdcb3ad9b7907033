package io.rowtail.cli;

import io.rowtail.RowtailException;
import io.rowtail.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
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
    Predicate<Table> tables(Supplier<List<Table>> existing) {
        if (names.isEmpty()) {
            return table -> !table.shadow();
        }
        List<Table> known = existing.get();
        for (String name : names) {
            if (known.stream().noneMatch(table -> isNamed(table, name))) {
                String choices = known.stream().map(Table::name).distinct().collect(Collectors.joining(", "));
                throw new RowtailException("There is no table '%s' to capture; %s."
                        .formatted(name, known.isEmpty() ? "create it first" : "choose among " + choices));
            }
        }
        return table -> names.stream().anyMatch(name -> isNamed(table, name));
    }

    /** As in SQL, the case of ASCII letters does not matter, and that of other letters does. */
    private static boolean isNamed(Table table, String name) {
        return table.name().equalsIgnoreCase(name) && nonAscii(table.name()).equals(nonAscii(name));
    }

    private static String nonAscii(String text) {
        return text.replaceAll("\\p{ASCII}", "");
    }
}
