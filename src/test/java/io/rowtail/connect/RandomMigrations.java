package io.rowtail.connect;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/**
 * Writes random migrations, and knows meanwhile which columns hold hidden data. Every hidden value contains
 * {@link #SECRET}, and any other that is written under a name which was not there at first {@link #LATER}. The tables are {@code users}, with a hidden {@code ssn}; {@code tokens}, which is left out; and
 * {@code tags}, which has nothing to hide, whatever its columns come to be called. No migration touches {@code z}.
 */
final class RandomMigrations {
    static final String SECRET = "SECRET";
    static final String LATER = "later";

    private static final List<String> FIRST_NAMES = List.of("users.nick", "tags.nick", "tags.ssn", "z.n");

    private static final List<String> SCRATCH_NAMES =
            List.of("new__%s", "_alembic_tmp_%s", "_knex_temp_alter123", "new_%s", "ef_temp_%s", "a%s");

    private record Field(String name, boolean secret) {}

    private static final class Model {
        String name;
        final boolean excluded;
        final List<Field> fields;

        Model(String name, boolean excluded, List<Field> fields) {
            this.name = name;
            this.excluded = excluded;
            this.fields = new ArrayList<>(fields);
        }
    }

    private final Random random;
    private final boolean threePhase;
    private final boolean fixedNames;
    private final Model users = new Model("users", false, List.of(new Field("nick", false), new Field("ssn", true)));
    private final Model tags = new Model("tags", false, List.of(new Field("nick", false), new Field("ssn", false)));
    private final List<Model> tables = new ArrayList<>(List.of(
            new Model("z", false, List.of(new Field("n", false))),
            users,
            tags,
            new Model("tokens", true, List.of(new Field("token", true)))));
    private int serial = 100;

    /** @param fixedNames whether the settings list what is sent, so that it has to keep its names */
    RandomMigrations(Random random, boolean threePhase, boolean fixedNames) {
        this.random = random;
        this.threePhase = threePhase;
        this.fixedNames = fixedNames;
    }

    String setup() {
        List<String> script = new ArrayList<>();
        for (Model table : tables) {
            script.add(create(table.name, table.fields));
            for (int i = random.nextInt(4); i >= 0; i--) {
                script.add(insert(table, 2, new HashMap<>()));
            }
        }
        return String.join(";", script);
    }

    List<String> tableNames() {
        return tables.stream().map(table -> table.name).toList();
    }

    /** A row for each table. Adds the values that are no secret to the map, by their columns. */
    String inserts(Map<String, String> expected) {
        return tables.stream().map(table -> insert(table, 0, expected)).collect(joining(";"));
    }

    /** The statements of one migration. */
    List<String> next() {
        Model table = tables.get(random.nextInt(1, tables.size()));
        int at = random.nextInt(table.fields.size());
        Field field = table.fields.get(at);
        int otherAt = (at + 1) % table.fields.size();
        Field other = table.fields.get(otherAt);
        String fresh = "c" + serial++;
        String alter = "ALTER TABLE " + table.name;
        boolean movable = !fixedNames || field.secret;
        // A name that the settings hide stays hidden, so public data must not be given it.
        boolean swappable = !fixedNames && at != otherAt && (table != users || (field.secret && other.secret));
        switch (random.nextInt(9)) {
            case 0 -> {
                if (movable) {
                    table.fields.set(at, new Field(fresh, field.secret));
                    return List.of(rename(table, field.name, fresh));
                }
            }
            case 1 -> {
                if (movable) {
                    table.fields.set(at, new Field(fresh, field.secret));
                    table.fields.add(field);
                    return List.of(
                            rename(table, field.name, fresh),
                            alter + " ADD " + field.name + " TEXT",
                            copy(table, field.name, fresh));
                }
            }
            case 2 -> {
                if (swappable || (field.secret && at != otherAt)) {
                    table.fields.set(at, new Field(other.name, field.secret));
                    table.fields.set(otherAt, new Field(field.name, field.secret || other.secret));
                    return List.of(
                            rename(table, field.name, fresh),
                            rename(table, other.name, field.name),
                            rename(table, fresh, other.name));
                }
            }
            case 3 -> {
                if (swappable || (field.secret && at != otherAt)) {
                    table.fields.set(at, new Field(other.name, field.secret));
                    table.fields.remove(otherAt);
                    return List.of(alter + " DROP " + other.name, rename(table, field.name, other.name));
                }
            }
            case 4 -> {
                if (movable) {
                    table.fields.add(new Field(fresh, field.secret));
                    return List.of(alter + " ADD " + fresh + " TEXT", copy(table, fresh, field.name));
                }
            }
            case 5 -> {
                if (!fixedNames || table.excluded) {
                    table.name = "t" + serial++;
                    return List.of(alter + " RENAME TO " + table.name);
                }
            }
            case 6 -> {
                if (!fixedNames && tables.size() < 7) {
                    Model copy = new Model("t" + serial++, table.excluded, table.fields);
                    tables.add(copy);
                    return threePhase
                            ? List.of(create(copy.name, copy.fields), fill(copy.name, copy.fields, table, "1"))
                            : List.of("CREATE TABLE %s AS SELECT * FROM %s".formatted(copy.name, table.name));
                }
            }
            default -> {}
        }
        return rebuild(table, at, movable && random.nextBoolean() ? fresh : field.name);
    }

    private List<String> rebuild(Model table, int at, String newName) {
        String scratch = SCRATCH_NAMES.get(random.nextInt(SCRATCH_NAMES.size())).formatted(table.name);
        List<Field> fields = new ArrayList<>(table.fields);
        fields.set(at, new Field(newName, fields.get(at).secret));
        Model aside = new Model(scratch, table.excluded, table.fields);
        List<String> script = switch (random.nextInt(3)) {
            case 0 ->
                List.of(
                        "ALTER TABLE %s RENAME TO %s".formatted(table.name, scratch),
                        create(table.name, fields),
                        fill(table.name, fields, aside, "1"),
                        "DROP TABLE " + scratch);
            case 1 ->
                List.of(
                        create(scratch, table.fields),
                        fill(scratch, table.fields, table, "1"),
                        "DROP TABLE " + table.name,
                        create(table.name, fields),
                        fill(table.name, fields, aside, "1"),
                        "DROP TABLE " + scratch);
            default ->
                List.of(
                        create(scratch, fields),
                        fill(scratch, fields, table, "id % 2 = 0"),
                        fill(scratch, fields, table, "id % 2 = 1"),
                        "DROP TABLE " + table.name,
                        "ALTER TABLE %s RENAME TO %s".formatted(scratch, table.name));
        };
        table.fields.set(at, fields.get(at));
        return script;
    }

    private String create(String name, List<Field> fields) {
        String columns = list(fields, field -> field.name + " TEXT");
        return threePhase
                ? "CREATE TABLE %s (id INTEGER, %s, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase))"
                        .formatted(name, columns)
                : "CREATE TABLE %s (id INTEGER PRIMARY KEY, %s)".formatted(name, columns);
    }

    private String fill(String name, List<Field> fields, Model from, String where) {
        String phase = threePhase ? ", phase" : "";
        return "INSERT INTO %s (id, %s) SELECT id, %s FROM %s WHERE %s"
                .formatted(
                        name,
                        list(fields, Field::name) + phase,
                        list(from.fields, Field::name) + phase,
                        from.name,
                        where);
    }

    private String insert(Model table, int phase, Map<String, String> expected) {
        String values = list(table.fields, field -> {
            String name = table.name + "." + field.name;
            String value = (field.secret ? SECRET : FIRST_NAMES.contains(name) ? "public" : LATER) + "-" + serial++;
            if (!field.secret && !table.excluded) {
                expected.put(name, value);
            }
            return "'" + value + "'";
        });
        return "INSERT INTO %s (id, %s%s) VALUES (%d, %s%s)"
                .formatted(
                        table.name,
                        list(table.fields, Field::name),
                        threePhase ? ", phase" : "",
                        serial++,
                        values,
                        threePhase ? ", " + phase : "");
    }

    private static String rename(Model table, String from, String to) {
        return "ALTER TABLE %s RENAME COLUMN %s TO %s".formatted(table.name, from, to);
    }

    private static String copy(Model table, String to, String from) {
        return "UPDATE %s SET %s = %s".formatted(table.name, to, from);
    }

    private static String list(List<Field> fields, Function<Field, String> text) {
        return fields.stream().map(text).collect(joining(", "));
    }
}
