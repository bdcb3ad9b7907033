package io.rowtail.schema;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Cell;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What {@code sqlite_schema} lists (file format, section 2.6), but for SQLite's own tables. Its rows are: type, name,
 * table, root page, SQL.
 */
final class SchemaRows {
    private static final String INTERNAL = "sqlite_";
    private static final int MAX_DEFINITION_BYTES = 8 << 20;

    // libSQL keeps each vector index in a table named after it, and their settings in one more.
    private static final String VECTOR_INDEX = "libsql_vector_idx";
    private static final String VECTOR_SUFFIX = "_shadow";
    private static final String VECTOR_SETTINGS = "libsql_vector_meta_shadow";

    record StoredTable(String sql, int rootPage) {}

    /** The tables that have pages, by name. */
    final SortedMap<String, StoredTable> tables = new TreeMap<>();

    final List<VirtualTable> virtualTables = new ArrayList<>();
    /** Each one's SQL, by name. */
    final Map<String, String> views = new TreeMap<>();

    /** Without the indexes that constraints make. */
    final List<SchemaObject> objects = new ArrayList<>();

    private final Set<String> vectorStorage = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    static SchemaRows read(Image image) {
        SchemaRows rows = new SchemaRows();
        if (image.pages().pageCount() > 0) {
            TreeWalk walk = TreeWalk.whole(image, Catalog.ROOT_PAGE, true);
            for (BtreePage page = walk.next(); page != null; page = walk.next()) {
                for (int i = 0; i < page.rowCount(); i++) {
                    rows.add(page.cell(i), image);
                }
            }
        }
        return rows;
    }

    /** Whether a virtual table or an extension's index keeps its data in the table. */
    boolean isShadow(String table) {
        return table.equals(VECTOR_SETTINGS)
                || vectorStorage.contains(table)
                || virtualTables.stream().anyMatch(owner -> owner.owns(table));
    }

    private void add(Cell cell, Image image) {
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
            objects.add(new SchemaObject(kind, name, text(row[2], image), sql));
        }
        if (type.equals("view")) {
            views.put(name, sql);
        } else if (type.equals("index") && SqlTokens.mentions(sql, VECTOR_INDEX)) {
            vectorStorage.add(name + VECTOR_SUFFIX);
        } else if (type.equals("table") && !name.regionMatches(true, 0, INTERNAL, 0, INTERNAL.length())) {
            long root = row[3] instanceof Value.Int number ? number.value() : 0;
            if (root == 0) {
                virtualTables.add(VirtualTable.parse(name, sql));
                objects.add(new SchemaObject(SchemaObject.Type.VIRTUAL_TABLE, name, name, sql));
            } else if (tables.put(
                            name,
                            new StoredTable(
                                    sql, image.pointer((int) root, cell.page().number())))
                    != null) {
                throw image.corrupt(Catalog.ROOT_PAGE, "two tables are named " + name);
            }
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
