package io.rowtail.replica;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.diff.Change;
import io.rowtail.diff.IndexedRows;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Alteration;
import io.rowtail.schema.SchemaObject;
import io.rowtail.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Applies events inside a transaction of the replica that the caller has begun. */
final class ReplicaWriter {
    private final ReplicaConnection db;
    private final RowChecksum checksum;
    private final GeneratedColumns generated;
    private final ReplicaTables tables;
    private final ReplicaObjects objects;
    private final ReplicaSequences sequences;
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
        sequences = new ReplicaSequences(db);
    }

    /** Call it before each commit. */
    void finish() throws SQLException {
        sequences.write();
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
        if (!isOfSchema) {
            sequences.touch(change.table().name());
        } else if (change instanceof RowChange rows
                && ObjectRows.object(rows.row()).type() == SchemaObject.Type.SEQUENCE) {
            sequences.apply(rows);
        } else if (isWanted(event)) {
            migration.add(change);
        }
        if (!migration.isEmpty() && (!isOfSchema || event.last())) {
            migrate(event.inSnapshot());
        }
        if (!isOfSchema && change instanceof RowChange rows && isWanted(event)) {
            // Without a migration, a table changes when a column of it turns out to hold hidden data.
            if (rows.after() != null && !tables.fits(rows.table())) {
                beginMigration();
                define(rows.table());
                generated.makeWritable();
            }
            tables.apply(rows);
        }
        if (event.last() && isMigrating) {
            endMigration();
        }
    }

    /**
     * A list of {@link IndexedRows} is of use only from its creation on. Each snapshot of the schema brings it again, and
     * to take that in would build the index anew.
     */
    private boolean isWanted(Event event) {
        String table = event.change().table().name();
        if (IndexedRows.indexOf(table).isEmpty()) {
            return true;
        }
        if (event.change() instanceof SchemaChange) {
            return !tables.has(table);
        }
        return event.inSnapshot() ? tables.isNew(table) : tables.has(table);
    }

    private void migrate(boolean inSnapshot) throws SQLException {
        beginMigration();
        List<SchemaChange> ofTables = new ArrayList<>();
        Set<SchemaObject> gone = new HashSet<>();
        Map<String, SchemaObject> fresh = new HashMap<>();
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
                    SchemaObject object = ObjectRows.object(after);
                    fresh.put(object.key(), object);
                }
            }
        }
        migration.clear();
        if (inSnapshot && !fresh.isEmpty()) { // It lists them all.
            objects.all().stream()
                    .filter(object -> !object.equals(fresh.get(object.key())))
                    .forEach(gone::add);
        }
        Map<Table, Alteration> alterations = alterations(ofTables, fresh);
        List<SchemaObject> keptIndexes = new ArrayList<>();
        for (Alteration alteration : alterations.values()) {
            keptIndexes.addAll(objects.keepIndexes(alteration, gone, fresh));
        }
        for (SchemaObject object : gone) {
            objects.remove(object);
        }
        for (SchemaChange table : ofTables) {
            if (table.after() == null) {
                drop(table.table());
            }
        }
        if (!alterations.isEmpty()) {
            tables.alter(alterations);
            for (SchemaObject index : keptIndexes) {
                objects.restate(index);
                objects.add(index);
            }
            db.reloadSchema();
        }
        for (SchemaChange table : ofTables) {
            if (table.before() == null) { // A snapshot replaces the table.
                drop(table.table());
            }
            if (table.after() != null && !tables.fits(table.table())) {
                define(table.table());
            }
        }
        generated.makeWritable();
        fresh.values().forEach(objects::add);
    }

    /** By their new definitions, the tables that are changed in place. Takes the notes of that out of the objects. */
    private Map<Table, Alteration> alterations(List<SchemaChange> changes, Map<String, SchemaObject> fresh)
            throws SQLException {
        Map<Table, Alteration> alterations = new HashMap<>();
        for (SchemaChange change : changes) {
            Table was = change.before();
            Table now = change.after();
            if (was != null && now != null) {
                Optional<Alteration> alteration = tables.alteration(was, now);
                if (fresh.remove(SchemaObject.key(SchemaObject.Type.ALTERATION, now.name())) != null) {
                    alterations.put(
                            now,
                            alteration.orElseThrow(() -> new RowtailException(
                                    "The replica cannot alter table %s as its source has. Use the agent's version of Rowtail to make a new replica."
                                            .formatted(was.name()))));
                } else {
                    alteration.filter(Alteration::onlyAddsNulls).ifPresent(found -> alterations.put(now, found));
                }
            }
        }
        return alterations;
    }

    private void drop(Table table) throws SQLException {
        objects.detachFrom(table.name());
        tables.drop(table.name());
    }

    private void define(Table table) throws SQLException {
        objects.detachFrom(table.name());
        tables.define(table);
        sequences.touch(table.name());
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
        objects.dropUnusedRowLists();
        tables.endMigration();
        ReplicaState.writeDefinitions(db, tables.signatures(), objects.all());
        objects.restore();
        generated.restore();
        schemaSum = ReplicaState.schemaSum(db, checksum);
    }
}
