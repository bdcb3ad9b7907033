package io.rowtail.replica;

import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.schema.SchemaObject;
import io.rowtail.store.Position;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * What a replica knows of itself. It is written in the same transaction as the rows that it describes.
 *
 * @param subscription the name of the store that feeds it
 * @param filters a digest of the settings that it was made with
 * @param position the end of the last transaction that it has
 * @param rowSum see {@link RowChecksum}
 * @param schemaSum the same, of its definitions
 */
record ReplicaState(int format, String subscription, String filters, Position position, long rowSum, long schemaSum) {
    /** Its one row is this record. The names of the replica's other private tables start with it. */
    static final String TABLE = ChangeFilter.REPLICA_TABLES;

    static final int FORMAT = 1;

    /** The source's definitions: each {@link SchemaObject}, and each table's signature. */
    private static final String DEFINITIONS = TABLE + "_schema";

    private static final String SIGNATURE = "SIGNATURE";

    static void createTables(ReplicaConnection db) throws SQLException {
        db.execute("CREATE TABLE " + TABLE
                + "(format, subscription, filters, store, salt1, salt2, frame, tx, row_sum, schema_sum)");
        db.execute("CREATE TABLE " + DEFINITIONS + "(type, name, tbl_name, sql)");
    }

    /** One, unless someone has written to the table. */
    static List<ReplicaState> read(ReplicaConnection db) throws SQLException {
        return db.query(
                "SELECT * FROM " + TABLE,
                row -> new ReplicaState(
                        row.getInt("format"),
                        row.getString("subscription"),
                        row.getString("filters"),
                        new Position(
                                UUID.fromString(row.getString("store")),
                                row.getLong("salt1"),
                                row.getLong("salt2"),
                                row.getLong("frame"),
                                row.getLong("tx"),
                                Position.END,
                                0),
                        row.getLong("row_sum"),
                        row.getLong("schema_sum")));
    }

    void write(ReplicaConnection db) throws SQLException {
        db.execute(
                "REPLACE INTO " + TABLE + "(rowid, format, subscription, filters, store, salt1, salt2, frame, tx,"
                        + " row_sum, schema_sum) VALUES (1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                format,
                subscription,
                filters,
                position.store().toString(),
                position.salt1(),
                position.salt2(),
                position.frame(),
                position.transaction(),
                rowSum,
                schemaSum);
    }

    static Map<String, String> readSignatures(ReplicaConnection db) throws SQLException {
        return db.map("SELECT name, sql FROM " + DEFINITIONS + " WHERE type = ?", SIGNATURE);
    }

    static List<SchemaObject> readObjects(ReplicaConnection db) throws SQLException {
        return db.query(
                "SELECT * FROM " + DEFINITIONS + " WHERE type <> ?",
                row -> new SchemaObject(
                        SchemaObject.Type.valueOf(row.getString(1)),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4)),
                SIGNATURE);
    }

    static void writeDefinitions(ReplicaConnection db, Map<String, String> signatures, Collection<SchemaObject> objects)
            throws SQLException {
        Set<List<String>> missing = new LinkedHashSet<>();
        signatures.forEach((table, signature) -> missing.add(List.of(SIGNATURE, table, table, signature)));
        objects.forEach(
                object -> missing.add(List.of(object.type().name(), object.name(), object.table(), object.sql())));
        for (Map.Entry<Long, List<String>> stored : db.query(
                "SELECT rowid, * FROM " + DEFINITIONS,
                row -> Map.entry(
                        row.getLong(1),
                        List.of(row.getString(2), row.getString(3), row.getString(4), row.getString(5))))) {
            if (!missing.remove(stored.getValue())) {
                db.execute("DELETE FROM " + DEFINITIONS + " WHERE rowid = ?", stored.getKey());
            }
        }
        for (List<String> row : missing) {
            db.execute("INSERT INTO " + DEFINITIONS + " VALUES (?, ?, ?, ?)", row.toArray());
        }
    }

    /** Of the replica's own definitions and the source's. ANALYZE changes nothing that counts. */
    static long schemaSum(ReplicaConnection db, RowChecksum checksum) throws SQLException {
        return db
                .query(
                        "SELECT sql FROM main.sqlite_schema WHERE name NOT GLOB 'sqlite_*' UNION ALL"
                                + " SELECT concat(type, name, tbl_name, sql) FROM " + DEFINITIONS,
                        row -> checksum.digest(row.getString(1)))
                .stream()
                .mapToLong(Long::longValue)
                .sum();
    }
}
