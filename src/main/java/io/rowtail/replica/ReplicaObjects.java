package io.rowtail.replica;

import io.rowtail.Sql;
import io.rowtail.schema.SchemaObject;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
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
        db.editSchema("DELETE FROM main.sqlite_schema WHERE type = 'trigger'");
        db.reloadSchema();
    }

    void add(SchemaObject object) {
        objects.put(object.key(), object);
    }

    void remove(SchemaObject object) throws SQLException {
        if (objects.remove(object.key()) != null) {
            drop(object);
        }
    }

    /** Drops the indexes of a table that is about to be dropped or defined anew. */
    void detachFrom(String table) throws SQLException {
        for (SchemaObject object : objects.values()) {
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
            case TRIGGER -> {}
        }
    }

    /** Creates what is missing, and then the triggers. Nothing may read the schema again afterwards. */
    void restore() throws SQLException {
        List<SchemaObject> triggers = new ArrayList<>();
        for (SchemaObject object : objects.values()) {
            Optional<String> refusal = create(object);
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

    /** A trigger is created only to learn that SQLite takes it: one that it cannot read would fail every query. */
    private Optional<String> create(SchemaObject object) throws SQLException {
        boolean exists = db.definition(object.name()).isPresent();
        switch (object.type()) {
            case PRAGMA -> setPragma(object);
            case VIRTUAL_TABLE -> {
                if (!exists) {
                    db.editSchema(PLANT, "table", object.name(), object.name(), object.sql());
                    db.reloadSchema();
                }
            }
            case SEARCH_INDEX -> {
                SearchIndex index = new SearchIndex(db, object);
                Optional<String> refusal = exists ? Optional.empty() : index.create();
                if (refusal.isEmpty()) {
                    index.follow();
                }
                return refusal;
            }
            case INDEX -> {
                return exists ? Optional.empty() : db.tryDefinition(indexSql(object));
            }
            case VIEW -> {
                return exists ? Optional.empty() : db.tryDefinition(object.sql());
            }
            case TRIGGER -> {
                return db.tryDefinition(object.sql());
            }
            case TABLE -> {}
        }
        return Optional.empty();
    }

    /** With other values or collations than the source's, rows that are distinct there could clash. */
    private String indexSql(SchemaObject index) throws SQLException {
        return tables.isVerbatim(index.table()) ? index.sql() : index.sql().replaceFirst("^CREATE UNIQUE", "CREATE");
    }

    /** The encoding can be set only as the file is made. */
    private void setPragma(SchemaObject pragma) throws SQLException {
        if (!pragma.name().equals(SchemaObject.ENCODING)) {
            db.execute(pragma.sql());
        }
    }
}
