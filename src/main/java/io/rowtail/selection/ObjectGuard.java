package io.rowtail.selection;

import static java.util.stream.Collectors.toSet;

import io.rowtail.schema.ColumnClauses;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.SqlTokens;
import io.rowtail.schema.Table;
import io.rowtail.schema.VirtualTable;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;

/**
 * Decides which of one version's objects may be sent where something is hidden. It goes by the words of a definition,
 * and leaves out one that is in doubt.
 *
 * <ul>
 *   <li>An index or view is left out if it names something that is not sent, or if it has a constant or a comment and
 *       can reach a hidden column, as in {@code WHERE email <> 'boss@example.com'}.
 *   <li>A trigger can write a constant into any column, so none is sent.
 *   <li>A virtual table's storage can hold anything. Only a full-text index of a table that is sent goes, and without
 *       its storage.
 * </ul>
 */
final class ObjectGuard {
    private static final Set<String> BEFORE_STAR = Set.of("select", "distinct", "all", ",", ".");

    /** What was left out, for the log. */
    final List<String> notices = new ArrayList<>();

    private final List<SchemaObject> objects;
    // All names are in folded case.
    private final Map<String, TableView> sent = new HashMap<>();
    private final Set<String> unsent = new HashSet<>();
    private final Set<String> names = new HashSet<>();

    /** An index or a view, and what is known so far of what it reads. */
    private final class Reader {
        final SchemaObject object;
        final List<String> tokens;
        final Set<String> words;
        final Set<String> excluded = new HashSet<>();
        final Set<String> masked = new HashSet<>();
        boolean reachesHidden;
        boolean withheld;

        Reader(SchemaObject object) {
            this.object = object;
            tokens = tokens(object.sql());
            words = tokens.stream().map(SqlTokens::unquote).collect(toSet());
            for (String word : words) {
                TableView table = sent.get(word);
                if (table != null) {
                    excluded.addAll(excludedColumns(table));
                    table.masked.forEach(column -> masked.add(Sql.foldCase(column)));
                }
            }
        }

        /** Returns whether anything was news. */
        boolean learn(Map<String, Reader> views) {
            boolean news = false;
            boolean reaches = reachesHidden;
            for (String word : words) {
                Reader view = views.get(word);
                if (view != null) {
                    news |= excluded.addAll(view.excluded);
                    news |= masked.addAll(view.masked);
                    reaches |= view.reachesHidden;
                }
            }
            reaches |= !Collections.disjoint(words, masked) || (hasStar() && !(excluded.isEmpty() && masked.isEmpty()));
            news |= reaches != reachesHidden;
            reachesHidden = reaches;
            if (!Collections.disjoint(words, unsent)
                    || !Collections.disjoint(words, excluded)
                    || (reachesHidden && hasConstant())) {
                withheld = true;
                news |= object.type() == SchemaObject.Type.VIEW && unsent.add(Sql.foldCase(object.name()));
            }
            return news;
        }

        private boolean hasStar() {
            for (int i = 1; i < tokens.size(); i++) {
                if (tokens.get(i).equals("*") && BEFORE_STAR.contains(tokens.get(i - 1))) {
                    return true;
                }
            }
            return false;
        }

        /** SQLite takes a word in double quotes for text if nothing has that name. */
        private boolean hasConstant() {
            return object.sql().contains("--")
                    || object.sql().contains("/*")
                    || tokens.stream()
                            .anyMatch(token -> token.startsWith("'")
                                    || Character.isDigit(token.charAt(0))
                                    || (token.startsWith("\"") && !names.contains(SqlTokens.unquote(token))));
        }
    }

    ObjectGuard(List<SchemaObject> objects, List<TableView> captured, Set<String> allTables) {
        this.objects = objects;
        for (TableView view : captured) {
            if (view.definition() != null) {
                sent.put(Sql.foldCase(view.table.name()), view);
                view.table.columns().forEach(column -> names.add(Sql.foldCase(column.name())));
            }
        }
        allTables.forEach(table -> unsent.add(Sql.foldCase(table)));
        unsent.removeAll(sent.keySet());
        names.addAll(sent.keySet());
        objects.forEach(object -> names.add(Sql.foldCase(object.name())));
    }

    List<SchemaObject> shown() {
        List<SchemaObject> shown = new ArrayList<>();
        sent.values()
                .forEach(view ->
                        shown.add(new SchemaObject(SchemaObject.Type.TABLE, view.table.name(), view.table.name(), "")));
        List<Reader> readers = new ArrayList<>();
        Map<String, Reader> views = new HashMap<>();
        for (SchemaObject object : objects) {
            String name = Sql.foldCase(object.name());
            if (object.type() == SchemaObject.Type.VIRTUAL_TABLE && !sent.containsKey(name)) {
                Optional<SchemaObject> index = asSearchIndex(object);
                if (index.isPresent()) {
                    shown.add(index.get());
                    views.put(name, new Reader(index.get()));
                } else {
                    unsent.add(name);
                    notices.add(
                            ("The virtual table %s is left out, as it could hold hidden data. A full-text table with"
                                            + " its own text is sent if %s spells its name out.")
                                    .formatted(object.name(), Selection.TABLE_INCLUDE));
                }
            } else if (object.type() == SchemaObject.Type.VIEW
                    || (object.type() == SchemaObject.Type.INDEX && sent.containsKey(Sql.foldCase(object.table())))) {
                Reader reader = new Reader(object);
                readers.add(reader);
                if (object.type() == SchemaObject.Type.VIEW) {
                    views.put(name, reader);
                }
            }
        }
        for (boolean news = true; news; ) {
            news = false;
            for (Reader reader : readers) {
                news |= reader.learn(views);
            }
        }
        for (Reader reader : readers) {
            SchemaObject object = reader.object;
            if (reader.withheld) {
                notices.add("The %s %s is left out, as it needs hidden data or could show some."
                        .formatted(object.type().name().toLowerCase(Locale.ROOT), object.name()));
            } else {
                shown.add(object);
            }
        }
        return shown;
    }

    private Optional<SchemaObject> asSearchIndex(SchemaObject object) {
        VirtualTable virtual = VirtualTable.parse(object.name(), object.sql());
        String rowid = virtual.option("content_rowid").orElse("");
        return virtual.option("content")
                .map(table -> sent.get(Sql.foldCase(table)))
                .filter(table -> virtual.isFullText()
                        && !table.hidesRowid()
                        && !table.isFiltered
                        && table.masked.stream().noneMatch(rowid::equalsIgnoreCase)
                        && Collections.disjoint(new Reader(object).words, excludedColumns(table)))
                .map(table -> new SchemaObject(
                        SchemaObject.Type.SEARCH_INDEX, object.name(), table.table.name(), object.sql()));
    }

    /** With the columns that are computed as they are read, which go wherever the table's statement is not sent. */
    private static Set<String> excludedColumns(TableView view) {
        Table asSent = view.definition();
        Set<String> columns = new HashSet<>();
        if (asSent != null && asSent.sql().isEmpty()) {
            columns.addAll(new ColumnClauses(view.table.sql()).columns());
            asSent.columns().forEach(column -> columns.remove(Sql.foldCase(column.name())));
        }
        return columns;
    }

    private static List<String> tokens(String sql) {
        return SqlTokens.of(sql).stream()
                .map(MatchResult::group)
                .map(Sql::foldCase)
                .toList();
    }
}
