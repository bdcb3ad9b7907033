package io.rowtail.schema;

import io.rowtail.format.Image;
import io.rowtail.schema.Definitions.Source;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The tables whose rows lie in a version's pages. A full-text table that holds its own text is one of them: it is a
 * second way to read its content table. Views, other virtual tables and SQLite's own tables are left out.
 */
public final class Catalog {
    public static final int ROOT_PAGE = 1;

    /**
     * A table.
     *
     * @param ordinal its index in {@link #storedNames}, which a full-text table shares with its content table. Stored
     *     positions count tables by it.
     */
    public record Entry(int ordinal, int rootPage, Layout layout) {
        public Table table() {
            return layout.table();
        }
    }

    private final SortedMap<String, Entry> byName = new TreeMap<>();
    private final Map<Source, Layout> layouts = new HashMap<>();
    private final LayoutCache cache;
    private final SchemaRows rows;
    private final List<String> storedNames;

    private Catalog(LayoutCache cache, SchemaRows rows) {
        this.cache = cache;
        this.rows = rows;
        storedNames = List.copyOf(rows.tables.keySet());
    }

    /** A catalog without tables, whose successors take their layouts from the cache. */
    public static Catalog empty(LayoutCache cache) {
        return new Catalog(cache, new SchemaRows());
    }

    public SortedMap<String, Entry> tables() {
        return Collections.unmodifiableSortedMap(byName);
    }

    /** The names of the tables that have pages of their own, in order. */
    public List<String> storedNames() {
        return storedNames;
    }

    /** The indexes, views, triggers and virtual tables. */
    public List<SchemaObject> objects() {
        return Collections.unmodifiableList(rows.objects);
    }

    /** For each name that cannot be captured, sentences that say what it is and what to do instead. */
    public Map<String, String> refusals() {
        return new SchemaAdvice(rows, byName).refusals();
    }

    /** For each virtual table of an unknown module, sentences that name the chosen tables which may be its storage. */
    public List<String> doubts(Predicate<String> chosen) {
        return new SchemaAdvice(rows, byName).doubts(chosen);
    }

    /** Reads a version's catalog. Definitions that are in this one too are not parsed again. */
    public Catalog next(Image image) {
        Catalog catalog = new Catalog(cache, SchemaRows.read(image));
        try (Definitions definitions = new Definitions(image.encoding())) {
            catalog.rows.tables.forEach((name, row) -> {
                Source source = new Source(name, row.sql(), catalog.rows.isShadow(name), image.encoding());
                Layout layout = layouts.containsKey(source) ? layouts.get(source) : cache.get(source, definitions);
                catalog.layouts.put(source, layout);
                catalog.byName.put(name, new Entry(catalog.byName.size(), row.rootPage(), layout));
            });
        }
        catalog.rows.virtualTables.forEach(catalog::addIfFullText);
        return catalog;
    }

    private void addIfFullText(VirtualTable virtual) {
        Entry content = byName.get(virtual.name() + VirtualTable.CONTENT_SUFFIX);
        List<String> columns = content == null ? List.of() : virtual.textColumns(content.table());
        if (content != null && !columns.isEmpty()) {
            byName.putIfAbsent(
                    virtual.name(),
                    new Entry(content.ordinal, content.rootPage, content.layout.asFullText(virtual, columns)));
        }
    }
}
