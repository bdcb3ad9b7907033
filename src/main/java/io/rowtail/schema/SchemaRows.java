package io.rowtail.schema;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * What {@code sqlite_schema} lists (file format, section 2.6), but for SQLite's own tables. Its rows are: type, name,
 * table, root page, SQL.
 */
final class SchemaRows {
    private static final String INTERNAL = "sqlite_";
    private static final String SEQUENCES = "sqlite_sequence";
    private static final int MAX_DEFINITION_BYTES = 8 << 20;

    // libSQL keeps each vector index in a table named after it, and their settings in one more.
    private static final String VECTOR_INDEX = "libsql_vector_idx";
    private static final String VECTOR_SUFFIX = "_shadow";
    private static final Set<String> LITESTREAM_TABLES = Set.of("_litestream_lock", "_litestream_seq");
    private static final String VECTOR_SETTINGS = "libsql_vector_meta_shadow";

    /** @param listedOn the page of {@code sqlite_schema} that has its row */
    record StoredTable(String name, String sql, int rootPage, int listedOn) {}

    /** The tables that have pages, in the order of their names. */
    final List<StoredTable> tables = new ArrayList<>();

    /** The root page of {@code sqlite_sequence}; 0 if there is none. */
    int sequencesRoot;

    final List<VirtualTable> virtualTables = new ArrayList<>();
    final Set<String> views = new TreeSet<>();

    /** Without the indexes that constraints make. */
    final List<SchemaObject> objects = new ArrayList<>();

    private final Set<String> vectorStorage = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<Integer, Leaf> leaves = new HashMap<>();

    /** What one page lists, but for its stored tables. */
    private record Leaf(
            BtreePage page,
            List<VirtualTable> virtualTables,
            List<String> views,
            List<String> vectors,
            List<Integer> sequencesRoots,
            List<SchemaObject> objects) {}

    /** Reads another version. Only the pages that differ from this one's are decoded. */
    SchemaRows next(Image image) {
        SchemaRows rows = new SchemaRows();
        if (image.pages().pageCount() == 0) {
            return rows;
        }
        BitSet kept = new BitSet();
        TreeWalk walk = TreeWalk.whole(image, Catalog.ROOT_PAGE, true);
        for (BtreePage page = walk.next(); page != null; page = walk.next()) {
            Leaf leaf = leaves.get(page.number());
            if (leaf != null && page.hasRowsOf(leaf.page)) {
                kept.set(page.number());
            } else {
                leaf = rows.decode(page, image);
            }
            rows.leaves.put(page.number(), leaf);
            rows.virtualTables.addAll(leaf.virtualTables);
            rows.objects.addAll(leaf.objects);
            rows.views.addAll(leaf.views);
            rows.vectorStorage.addAll(leaf.vectors);
            leaf.sequencesRoots.forEach(root -> rows.sequencesRoot = root);
        }
        for (StoredTable table : tables) {
            if (kept.get(table.listedOn)) {
                rows.tables.add(table);
            }
        }
        rows.tables.sort(Comparator.comparing(StoredTable::name));
        rows.check(image);
        return rows;
    }

    /** Whether a virtual table or an extension's index keeps its data in the table, or Litestream its bookkeeping. */
    boolean isShadow(String table) {
        for (VirtualTable owner : virtualTables) {
            if (owner.owns(table)) {
                return true;
            }
        }
        return table.equals(VECTOR_SETTINGS) || LITESTREAM_TABLES.contains(table) || vectorStorage.contains(table);
    }

    private Leaf decode(BtreePage page, Image image) {
        Leaf leaf = new Leaf(
                page, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (int i = 0; i < page.rowCount(); i++) {
            add(page.cell(i), image, leaf);
        }
        return leaf;
    }

    private void add(Cell cell, Image image, Leaf leaf) {
        if (cell.size() > MAX_DEFINITION_BYTES) {
            throw cell.page()
                    .corrupt("a definition has %d bytes; the limit is %d".formatted(cell.size(), MAX_DEFINITION_BYTES));
        }
        Value[] row = new Value[5];
        Arrays.fill(row, Value.NULL);
        cell.read(row);
        String type = text(row[0], image).toLowerCase(Locale.ROOT);
        String name = text(row[1], image);
        String sql = text(row[4], image);
        if (type.matches("index|view|trigger") && !sql.isEmpty()) {
            SchemaObject.Type kind = SchemaObject.Type.valueOf(type.toUpperCase(Locale.ROOT));
            leaf.objects.add(new SchemaObject(kind, name, text(row[2], image), sql));
        }
        if (type.equals("view")) {
            leaf.views.add(name);
        } else if (type.equals("index") && SqlTokens.mentions(sql, VECTOR_INDEX)) {
            leaf.vectors.add(name + VECTOR_SUFFIX);
        } else if (type.equals("table") && name.equals(SEQUENCES) && row[3] instanceof Value.Int root) {
            leaf.sequencesRoots.add((int) root.value());
        } else if (type.equals("table") && !name.regionMatches(true, 0, INTERNAL, 0, INTERNAL.length())) {
            long root = row[3] instanceof Value.Int number ? number.value() : 0;
            if (root == 0) {
                leaf.virtualTables.add(VirtualTable.parse(name, sql));
                leaf.objects.add(new SchemaObject(SchemaObject.Type.VIRTUAL_TABLE, name, name, sql));
            } else {
                tables.add(new StoredTable(name, sql, (int) root, cell.page().number()));
            }
        }
    }

    private void check(Image image) {
        String previous = null;
        for (StoredTable table : tables) {
            image.pointer(table.rootPage, table.listedOn);
            if (table.name.equals(previous)) {
                throw image.corrupt(Catalog.ROOT_PAGE, "two tables are named " + previous);
            }
            previous = table.name;
        }
    }

    /** Definitions in a legacy encoding, in a comment for example, are legal. */
    private static String text(Value value, Image image) {
        if (value instanceof Value.InvalidText invalid) {
            return new String(invalid.bytes(), image.encoding());
        }
        return value instanceof Value.Text text ? text.value() : "";
    }
}
