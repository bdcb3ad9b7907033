package io.rowtail.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.support.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.zip.CRC32C;
import org.sqlite.Function;
import org.sqlite.core.Codes;

/**
 * The sum of a hash of each of the replica's rows, which shows whether someone else has written to it. Temporary
 * triggers keep it current, so it follows what SQLite really stores and removes. It finds accidents, not forgeries.
 */
final class RowChecksum extends Function {
    private static final String FUNCTION = "_rowtail_count";
    /** Well below SQLite's limit on a function's arguments. */
    private static final int COLUMNS_PER_CALL = 60;

    private final ReplicaConnection db;
    private final CRC32C crc = new CRC32C();
    /** For each table that has triggers, how their names start. */
    private final Map<String, String> followed = new HashMap<>();

    private long triggers;
    private long sum;

    RowChecksum(ReplicaConnection db) throws SQLException {
        this.db = db;
        Function.create(db.jdbc, FUNCTION, this, -1, 0);
    }

    long sum() {
        return sum;
    }

    void reset() {
        sum = 0;
    }

    /** Adds all of a table's rows. */
    void add(TableShape table) throws SQLException {
        scan(table, 1);
    }

    /** Counts the table's writes from now on. */
    void follow(TableShape table) throws SQLException {
        if (!table.isVirtual() && !followed.containsKey(table.name())) {
            String name = FUNCTION + triggers++;
            String create = "CREATE TEMP TRIGGER %s%2$s AFTER %2$s ON %3$s BEGIN SELECT %4$s; END";
            db.execute(create.formatted(name, "INSERT", table.qualified(), calls(table, "new.", 1)));
            db.execute(create.formatted(name, "DELETE", table.qualified(), calls(table, "old.", -1)));
            followed.put(table.name(), name);
        }
    }

    /** Takes out a table that is about to be dropped or renamed. */
    void remove(TableShape table) throws SQLException {
        String name = followed.remove(table.name());
        if (name != null) {
            db.execute("DROP TRIGGER temp." + name + "INSERT");
            db.execute("DROP TRIGGER temp." + name + "DELETE");
        }
        scan(table, -1);
    }

    private void scan(TableShape table, int sign) throws SQLException {
        if (!table.isVirtual()) {
            db.execute("SELECT count(coalesce(%s, NULL)) FROM %s AS t NOT INDEXED"
                    .formatted(calls(table, "t.", sign), table.qualified()));
        }
    }

    /** Each call takes the sign, a seed for its part of the table, a value that ties it to the row, and its columns. */
    private static String calls(TableShape table, String row, int sign) {
        StringJoiner calls = new StringJoiner(", ");
        List<String> columns = table.stored();
        for (int from = 0; from == 0 || from < columns.size(); from += COLUMNS_PER_CALL) {
            List<String> names = new ArrayList<>(List.of(table.identity().get(0).name()));
            names.addAll(columns.subList(from, Math.min(columns.size(), from + COLUMNS_PER_CALL)));
            StringJoiner call = new StringJoiner(
                    ", ", "%s(%s, %s, ".formatted(FUNCTION, sign, table.name().hashCode() + from), ")");
            names.forEach(name -> call.add(row + Sql.quote(name)));
            calls.add(call.toString());
        }
        return calls.toString();
    }

    @Override
    protected void xFunc() throws SQLException {
        long hash = value_long(1);
        for (int i = 2, count = args(); i < count; i++) {
            int type = value_type(i);
            long content = switch (type) {
                case Codes.SQLITE_INTEGER -> value_long(i);
                // Adding zero makes -0.0 the 0.0 that a REAL column stores for it.
                case Codes.SQLITE_FLOAT -> Double.doubleToLongBits(value_double(i) + 0.0);
                case Codes.SQLITE_NULL -> 0;
                default -> digest(value_blob(i));
            };
            hash = mix(mix(hash + type) + content);
        }
        sum += value_long(0) * hash;
    }

    long digest(String text) {
        return digest(text.getBytes(UTF_8));
    }

    private long digest(byte[] bytes) {
        if (bytes == null) { // The driver's form of an empty value.
            return 0;
        }
        crc.reset();
        crc.update(bytes);
        return crc.getValue() << Integer.SIZE | bytes.length;
    }

    /** SplitMix64's finalizer. */
    private static long mix(long value) {
        long mixed = (value ^ value >>> 30) * 0xbf58476d1ce4e5b9L;
        mixed = (mixed ^ mixed >>> 27) * 0x94d049bb133111ebL;
        return mixed ^ mixed >>> 31;
    }
}
