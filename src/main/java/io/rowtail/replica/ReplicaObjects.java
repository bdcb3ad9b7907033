package io.rowtail.replica;

import io.rowtail.diff.IndexedRows;
import io.rowtail.schema.Alteration;
import io.rowtail.schema.SchemaObject;
import io.rowtail.support.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * The replica's indexes, views, triggers and virtual tables. A migration removes the old ones before its rows, and
 * creates the new ones after them.
 *
 * <p>A virtual table is written straight into {@code sqlite_schema}, as in a dump. Its data comes with its shadow
 * tables, so its module is not needed. Triggers are written there last, and without a word to this connection: every
 * reader has them, but the rows that are applied here do not fire them.
 */
final class ReplicaObjects {
    private static final String PLANT = "INSERT INTO main.sqlite_schema VALUES (?, ?, ?, 0, ?)";

    private final ReplicaConnection db;
    private final ReplicaTables tables;
    private final Consumer<String> notices;
    /** What the source has, whether or not it could be created here. */
    private final Map<String, SchemaObject> objects = new TreeMap<>();
    /** The triggers that the replica had before this migration, which SQLite has therefore taken. */
    private Set<SchemaObject> formerTriggers = Set.of();

    ReplicaObjects(ReplicaConnection db, ReplicaTables tables, List<SchemaObject> stored, Consumer<String> notices) {
        this.db = db;
        this.tables = tables;
        this.notices = notices;
        stored.forEach(this::add);
    }

    Collection<SchemaObject> all() {
        return List.copyOf(objects.values());
    }

    /** Call it before anything can make this connection read the schema again. */
    void removeTriggers() throws SQLException {
        formerTriggers = Set.copyOf(db.query(
                "SELECT name, tbl_name, sql FROM main.sqlite_schema WHERE type = 'trigger'",
                row -> new SchemaObject(
                        SchemaObject.Type.TRIGGER, row.getString(1), row.getString(2), row.getString(3))));
        if (!formerTriggers.isEmpty()) {
            db.editSchema("DELETE FROM main.sqlite_schema WHERE type = 'trigger'");
            db.reloadSchema();
        }
    }

    void add(SchemaObject object) {
        objects.put(object.key(), object);
    }

    void remove(SchemaObject object) throws SQLException {
        if (objects.remove(object.key()) != null) {
            drop(object);
        }
    }

    /**
     * Readies a table's indexes for its alteration. Those that it leaves valid are taken out of the objects that are to
     * be dropped, and returned with their new statements. The others are dropped.
     *
     * @param fresh by key
     */
    List<SchemaObject> keepIndexes(Alteration alteration, Set<SchemaObject> gone, Map<String, SchemaObject> fresh)
            throws SQLException {
        List<SchemaObject> kept = new ArrayList<>();
        for (SchemaObject index : objects.values()) {
            if (index.type() == SchemaObject.Type.INDEX && index.table().equals(alteration.was.name())) {
                SchemaObject next = gone.contains(index) ? fresh.get(index.key()) : index;
                if (next == null
                        || !next.table().equals(alteration.now.name())
                        || !alteration.keepsIndex(index.sql(), next.sql())) {
                    drop(index);
                } else if (gone.remove(index)) {
                    kept.add(next);
                }
            }
        }
        return kept;
    }

    /** Gives an index that stays its new statement. One that the replica has made non-unique stays so. */
    void restate(SchemaObject index) throws SQLException {
        db.editSchema(
                "UPDATE main.sqlite_schema SET sql = iif(sql GLOB 'CREATE UNIQUE*', ?, ?) WHERE type = 'index' AND name = ?",
                index.sql(),
                notUnique(index),
                index.name());
    }

    /** Drops the indexes of a table that is about to be dropped or defined anew. */
    void detachFrom(String table) throws SQLException {
        for (SchemaObject object : tables.has(table) ? objects.values() : List.<SchemaObject>of()) {
            if ((object.type() == SchemaObject.Type.INDEX || object.type() == SchemaObject.Type.SEARCH_INDEX)
                    && object.table().equalsIgnoreCase(table)) {
                drop(object);
            }
        }
    }

    private void drop(SchemaObject object) throws SQLException {
        switch (object.type()) {
            case INDEX, VIEW ->
                db.execute("DROP %s IF EXISTS main.%s".formatted(object.type(), Sql.quote(object.name())));
            case SEARCH_INDEX -> new SearchIndex(db, object).drop();
            case VIRTUAL_TABLE -> {
                db.editSchema("DELETE FROM main.sqlite_schema WHERE name = ? AND rootpage = 0", object.name());
                db.reloadSchema();
            }
            case PRAGMA -> setPragma(SchemaObject.pragma(object.name(), 0));
            case TABLE -> {
                detachFrom(object.name());
                tables.drop(object.name());
            }
            case TRIGGER, SEQUENCE, ALTERATION -> {}
        }
    }

    /** Drops the {@link IndexedRows} of each index that has gone, as they are no longer sent. */
    void dropUnusedRowLists() throws SQLException {
        for (String table : tables.signatures().keySet()) {
            if (IndexedRows.indexOf(table)
                    .filter(index -> !objects.containsKey(SchemaObject.key(SchemaObject.Type.SEARCH_INDEX, index)))
                    .isPresent()) {
                tables.drop(table);
            }
        }
    }

    /** Creates what is missing, and then the triggers. Nothing may read the schema again afterwards. */
    void restore() throws SQLException {
        Map<String, String> present =
                db.map("SELECT name, sql FROM main.sqlite_schema WHERE type <> 'trigger' AND sql NOT NULL");
        plantVirtualTables(present);
        List<SchemaObject> triggers = new ArrayList<>();
        for (SchemaObject object : objects.values()) {
            Optional<String> refusal = create(object, present);
            refusal.ifPresent(reason -> notices.accept("The %s %s is left out of the replica (%s)."
                    .formatted(
                            object.type().name().toLowerCase(Locale.ROOT).replace('_', ' '), object.name(), reason)));
            if (refusal.isEmpty() && object.type() == SchemaObject.Type.TRIGGER) {
                triggers.add(object);
            }
        }
        removeTriggers();
        for (SchemaObject trigger : triggers) {
            db.editSchema(PLANT, "trigger", trigger.name(), trigger.table(), trigger.sql());
        }
    }

    private void plantVirtualTables(Map<String, String> present) throws SQLException {
        List<SchemaObject> missing = objects.values().stream()
                .filter(object ->
                        object.type() == SchemaObject.Type.VIRTUAL_TABLE && !present.containsKey(object.name()))
                .toList();
        for (SchemaObject table : missing) {
            db.editSchema(PLANT, "table", table.name(), table.name(), table.sql());
        }
        if (!missing.isEmpty()) {
            db.reloadSchema();
        }
    }

    /**
     * A trigger is created only to learn that SQLite takes it: one that it cannot read would fail every query.
     *
     * @param present the replica's statements by name, but for those of triggers
     */
    private Optional<String> create(SchemaObject object, Map<String, String> present) throws SQLException {
        boolean exists = present.containsKey(object.name());
        switch (object.type()) {
            case PRAGMA -> setPragma(object);
            case SEARCH_INDEX -> {
                SearchIndex index = new SearchIndex(db, object);
                if (!tables.has(IndexedRows.tableFor(object.name()))) {
                    index.drop();
                    return Optional.of("the source has not said which rows it holds");
                }
                Optional<String> refusal = exists ? Optional.empty() : index.create();
                if (refusal.isEmpty()) {
                    index.follow();
                }
                return refusal;
            }
            case INDEX -> {
                // With other values or collations than the source's, rows that are distinct there could clash.
                boolean isVerbatim = tables.isVerbatim(object.table(), present.getOrDefault(object.table(), ""));
                return exists ? Optional.empty() : db.tryDefinition(isVerbatim ? object.sql() : notUnique(object));
            }
            case VIEW -> {
                return exists ? Optional.empty() : db.tryDefinition(object.sql());
            }
            case TRIGGER -> {
                boolean isKnown = formerTriggers.contains(object) && present.containsKey(object.table());
                return isKnown ? Optional.empty() : db.tryDefinition(object.sql());
            }
            case TABLE, VIRTUAL_TABLE, SEQUENCE, ALTERATION -> {}
        }
        return Optional.empty();
    }

    private static String notUnique(SchemaObject index) {
        return index.sql().replaceFirst("^CREATE UNIQUE", "CREATE");
    }

    /** The encoding can be set only as the file is made. */
    private void setPragma(SchemaObject pragma) throws SQLException {
        if (!pragma.name().equals(SchemaObject.ENCODING)) {
            db.execute(pragma.sql());
        }
    }
}
