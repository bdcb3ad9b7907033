package io.rowtail.replica;

import io.rowtail.capture.Event;
import io.rowtail.diff.Change;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Applies events inside a transaction of the replica that the caller has begun. */
final class ReplicaWriter {
    private final ReplicaConnection db;
    private final RowChecksum checksum;
    private final GeneratedColumns generated;
    private final ReplicaTables tables;
    private final ReplicaObjects objects;
    /** The current transaction's changes of the schema, until they are complete. Names are freed before they are used. */
    private final List<Change> migration = new ArrayList<>();

    private boolean isMigrating;
    private long schemaSum;

    ReplicaWriter(ReplicaConnection db, Consumer<String> notices) throws SQLException {
        this.db = db;
        checksum = new RowChecksum(db);
        generated = new GeneratedColumns(db);
        tables = new ReplicaTables(db, checksum, generated, ReplicaState.readSignatures(db), notices);
        objects = new ReplicaObjects(db, tables, ReplicaState.readObjects(db), notices);
    }

    long rowSum() {
        return checksum.sum();
    }

    long schemaSum() {
        return schemaSum;
    }

    /** Reads the whole replica. Call it at first, and whenever another connection may have written. */
    boolean matches(ReplicaState state) throws SQLException {
        schemaSum = ReplicaState.schemaSum(db, checksum);
        if (schemaSum != state.schemaSum()) {
            return false;
        }
        tables.recount();
        if (checksum.sum() != state.rowSum()) {
            return false;
        }
        // This connection has read the schema with its triggers and generated columns, and has to forget them.
        beginMigration();
        endMigration();
        return true;
    }

    void apply(Event event) throws SQLException {
        Change change = event.change();
        boolean isOfSchema = event.section() == 0;
        if (isOfSchema) {
            migration.add(change);
        }
        if (!migration.isEmpty() && (!isOfSchema || event.last())) {
            migrate(event.inSnapshot());
        }
        if (!isOfSchema && change instanceof RowChange rows) {
            // Without a migration, a table changes when a column of it turns out to hold hidden data.
            if (rows.after() != null && !tables.fits(rows.table())) {
                beginMigration();
                define(rows.table());
            }
            tables.apply(rows);
        }
        if (event.last() && isMigrating) {
            endMigration();
        }
    }

    private void migrate(boolean inSnapshot) throws SQLException {
        beginMigration();
        List<SchemaChange> ofTables = new ArrayList<>();
        Set<SchemaObject> gone = new HashSet<>();
        Set<SchemaObject> fresh = new HashSet<>();
        for (Change change : migration) {
            if (change instanceof SchemaChange table) {
                ofTables.add(table);
            } else if (change instanceof RowChange rows) {
                Row before = rows.before();
                Row after = rows.after();
                if (before != null) {
                    gone.add(ObjectRows.object(before));
                }
                if (after != null) {
                    fresh.add(ObjectRows.object(after));
                }
            }
        }
        migration.clear();
        if (inSnapshot && !fresh.isEmpty()) { // It lists them all.
            objects.all().stream().filter(object -> !fresh.contains(object)).forEach(gone::add);
        }
        for (SchemaObject object : gone) {
            objects.remove(object);
        }
        for (SchemaChange table : ofTables) {
            if (table.before() == null || table.after() == null) {
                objects.detachFrom(table.table().name());
                tables.drop(table.table().name());
            }
        }
        for (SchemaChange table : ofTables) {
            if (table.after() != null && !tables.fits(table.table())) {
                define(table.table());
            }
        }
        fresh.forEach(objects::add);
    }

    private void define(Table table) throws SQLException {
        objects.detachFrom(table.name());
        tables.define(table);
    }

    private void beginMigration() throws SQLException {
        if (!isMigrating) {
            isMigrating = true;
            objects.removeTriggers();
            generated.makeWritable();
        }
    }

    private void endMigration() throws SQLException {
        isMigrating = false;
        tables.moveRemainingRows();
        ReplicaState.writeDefinitions(db, tables.signatures(), objects.all());
        objects.restore();
        generated.restore();
        schemaSum = ReplicaState.schemaSum(db, checksum);
    }
}
