package io.rowtail.schema;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** What to tell a user about the names in a schema that are not ordinary tables. */
record SchemaAdvice(SchemaRows rows, Catalog catalog) {
    /** See {@link Catalog#refusals}. */
    Map<String, String> refusals() {
        Map<String, String> refusals = new TreeMap<>();
        rows.views.forEach(name -> refusals.put(
                name, "%s is a view, which stores no rows. Name the tables that it reads instead.".formatted(name)));
        for (VirtualTable virtual : rows.virtualTables) {
            if (catalog.find(virtual.name()).isEmpty()) {
                refusals.put(virtual.name(), virtual.name() + " is " + describe(virtual));
            }
        }
        for (Catalog.Entry entry : catalog.tables()) {
            entry.layout()
                    .problem()
                    .ifPresent(problem -> refusals.put(entry.table().name(), problem));
        }
        return refusals;
    }

    private String describe(VirtualTable virtual) {
        if (virtual.isFullText() && virtual.option("content").isPresent()) {
            String content = virtual.option("content").orElseThrow();
            return content.isEmpty()
                    ? "a full-text index that does not keep its text. Name the table that it is filled from instead."
                    : "a full-text index of %s, and keeps no text itself. Name %s instead."
                            .formatted(
                                    content, rows.views.contains(content) ? "the tables of that view" : "that table");
        }
        String storage = names(table -> virtual.owns(table) || virtual.mightOwn(table));
        return "a virtual table whose rows only its module, %s, can read. Name the tables that it is filled from instead%s."
                .formatted(virtual.module(), storage.isEmpty() ? "" : ", or for its raw storage some of " + storage);
    }

    /** See {@link Catalog#doubts}. */
    List<String> doubts(Predicate<String> chosen) {
        List<String> doubts = new ArrayList<>();
        for (VirtualTable virtual : rows.virtualTables) {
            String names = names(table -> virtual.mightOwn(table) && !rows.isShadow(table) && chosen.test(table));
            if (!names.isEmpty()) {
                doubts.add(("The virtual table %s has the unknown module %s, and may keep its storage in %s. These are"
                                + " captured as ordinary tables; leave out any that is not the application's own.")
                        .formatted(virtual.name(), virtual.module(), names));
            }
        }
        return doubts;
    }

    private String names(Predicate<String> which) {
        return rows.tables.stream()
                .map(SchemaRows.StoredTable::name)
                .filter(which)
                .collect(joining(", "));
    }
}
