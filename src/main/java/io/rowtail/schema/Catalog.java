package io.rowtail.schema;

import io.rowtail.format.Image;
import io.rowtail.schema.Definitions.Source;
import io.rowtail.schema.SchemaRows.StoredTable;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    private final List<Entry> entries = new ArrayList<>();
    private final LayoutCache cache;
    private final SchemaRows rows;
    private final Charset encoding;

    private Catalog(LayoutCache cache, SchemaRows rows, Charset encoding) {
        this.cache = cache;
        this.rows = rows;
        this.encoding = encoding;
    }

    /** A catalog without tables, whose successors take their layouts from the cache. */
    public static Catalog empty(LayoutCache cache) {
        return new Catalog(cache, new SchemaRows(), StandardCharsets.UTF_8);
    }

    /** In the order of their names. */
    public List<Entry> tables() {
        return Collections.unmodifiableList(entries);
    }

    /** The table with exactly this name. */
    public Optional<Entry> find(String name) {
        int at = indexOf(name);
        return at < 0 ? Optional.empty() : Optional.of(entries.get(at));
    }

    /** The names of the tables that have pages of their own, in order. */
    public List<String> storedNames() {
        return rows.tables.stream().map(StoredTable::name).toList();
    }

    /** The indexes, views, triggers and virtual tables. */
    public List<SchemaObject> objects() {
        return Collections.unmodifiableList(rows.objects);
    }

    public Charset encoding() {
        return encoding;
    }

    int sequencesRoot() {
        return rows.sequencesRoot;
    }

    /** For each name that cannot be captured, sentences that say what it is and what to do instead. */
    public Map<String, String> refusals() {
        return new SchemaAdvice(rows, this).refusals();
    }

    /** For each virtual table of an unknown module, sentences that name the chosen tables which may be its storage. */
    public List<String> doubts(Predicate<String> chosen) {
        return new SchemaAdvice(rows, this).doubts(chosen);
    }

    /** Reads a version's catalog. A definition that is in this one too keeps its layout, as the same instance. */
    public Catalog next(Image image) {
        Catalog catalog = new Catalog(cache, rows.next(image), image.encoding());
        List<Entry> earlier = encoding.equals(catalog.encoding) ? entries : List.of();
        try (Definitions definitions = new Definitions(catalog.encoding)) {
            int at = 0;
            for (StoredTable row : catalog.rows.tables) {
                while (at < earlier.size() && earlier.get(at).table().name().compareTo(row.name()) < 0) {
                    at++;
                }
                Source source = new Source(row.name(), row.sql(), catalog.rows.isShadow(row.name()), catalog.encoding);
                Layout layout =
                        at < earlier.size() && source.defines(earlier.get(at).table())
                                ? earlier.get(at++).layout
                                : cache.get(source, definitions);
                catalog.entries.add(new Entry(catalog.entries.size(), row.rootPage(), layout));
            }
        }
        catalog.rows.virtualTables.forEach(catalog::addIfFullText);
        return catalog;
    }

    private void addIfFullText(VirtualTable virtual) {
        Entry content = find(virtual.name() + VirtualTable.CONTENT_SUFFIX).orElse(null);
        List<String> columns = content == null ? List.of() : virtual.textColumns(content.table());
        if (content != null && !columns.isEmpty()) {
            Entry entry = new Entry(content.ordinal, content.rootPage, content.layout.asFullText(virtual, columns));
            int at = indexOf(virtual.name());
            if (at < 0) {
                entries.add(-at - 1, entry);
            }
        }
    }

    /** If there is no such table, -1 minus the index that it would have. */
    private int indexOf(String name) {
        int low = 0;
        for (int high = entries.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            int order = entries.get(middle).table().name().compareTo(name);
            if (order == 0) {
                return middle;
            }
            low = order < 0 ? middle + 1 : low;
            high = order < 0 ? high : middle;
        }
        return -1 - low;
    }
}
