package io.rowtail.schema;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.format.Value;
import io.rowtail.schema.Definitions.Source;
import io.rowtail.schema.Definitions.Stored;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The tables that hold rows, read from {@code sqlite_schema} (file format, section 2.6), whose rows are: type, name,
 * table, root page, SQL. Views, virtual tables and SQLite's own tables are left out.
 */
public final class Catalog {
    public static final int ROOT_PAGE = 1;

    private static final String INTERNAL = "sqlite_";
    private static final int MAX_DEFINITION_BYTES = 8 << 20;

    /** A table, with its place in the order of names, from 0. */
    public record Entry(int ordinal, int rootPage, Layout layout) {
        public Table table() {
            return layout.table();
        }
    }

    private final SortedMap<String, Entry> byName = new TreeMap<>();
    private final Map<Source, Layout> layouts = new HashMap<>();
    private final LayoutCache cache;

    private Catalog(LayoutCache cache) {
        this.cache = cache;
    }

    /** A catalog without tables, whose successors take their layouts from the cache. */
    public static Catalog empty(LayoutCache cache) {
        return new Catalog(cache);
    }

    public SortedMap<String, Entry> tables() {
        return Collections.unmodifiableSortedMap(byName);
    }

    /** Reads a version's catalog. Definitions that are in this one too are not parsed again. */
    public Catalog next(Image image) {
        SortedMap<String, Definition> rows = new TreeMap<>();
        List<Stored> virtual = new ArrayList<>();
        for (Definition row : definitions(image)) {
            if (row.rootPage() == 0) {
                virtual.add(row.stored());
            } else if (rows.put(row.stored().name(), row) != null) {
                throw image.corrupt(
                        ROOT_PAGE, "two tables are named " + row.stored().name());
            }
        }
        Catalog catalog = new Catalog(cache);
        try (Definitions definitions = new Definitions(image.pages().name(), image.encoding())) {
            rows.forEach((name, row) -> {
                List<Stored> owners = virtual.stream()
                        .filter(owner -> startsWith(name, owner.name() + "_"))
                        .toList();
                Source source = new Source(row.stored(), owners, image.encoding());
                Layout layout = layouts.containsKey(source) ? layouts.get(source) : cache.get(source, definitions);
                catalog.layouts.put(source, layout);
                catalog.byName.put(name, new Entry(catalog.byName.size(), row.rootPage(), layout));
            });
        }
        return catalog;
    }

    private record Definition(Stored stored, int rootPage) {}

    private static List<Definition> definitions(Image image) {
        List<Definition> definitions = new ArrayList<>();
        if (image.pages().pageCount() == 0) {
            return definitions;
        }
        TreeWalk walk = TreeWalk.whole(image, ROOT_PAGE, true);
        for (BtreePage page = walk.next(); page != null; page = walk.next()) {
            for (int i = 0; i < page.rowCount(); i++) {
                Cell cell = page.cell(i);
                if (cell.size() > MAX_DEFINITION_BYTES) {
                    throw page.corrupt(
                            "a definition has %d bytes; the limit is %d".formatted(cell.size(), MAX_DEFINITION_BYTES));
                }
                Value[] row = new Value[5];
                Arrays.fill(row, Value.NULL);
                cell.read(row);
                String name = text(row[1], image);
                if (!text(row[0], image).equalsIgnoreCase("table") || startsWith(name, INTERNAL)) {
                    continue;
                }
                long root = row[3] instanceof Value.Int number ? number.value() : 0;
                int rootPage = root == 0 ? 0 : image.pointer((int) root, page.number());
                definitions.add(new Definition(new Stored(name, text(row[4], image)), rootPage));
            }
        }
        return definitions;
    }

    /** Definitions in a legacy encoding, in a comment for example, are legal. */
    private static String text(Value value, Image image) {
        if (value instanceof Value.InvalidText invalid) {
            return new String(invalid.bytes(), image.encoding());
        }
        return value instanceof Value.Text text ? text.value() : "";
    }

    private static boolean startsWith(String name, String prefix) {
        return name.regionMatches(true, 0, prefix, 0, prefix.length());
    }
}
