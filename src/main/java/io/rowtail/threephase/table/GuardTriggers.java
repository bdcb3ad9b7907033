package io.rowtail.threephase.table;

import io.rowtail.support.Sql;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Triggers that make a plain UPDATE or DELETE fail, since it would never be sent. */
final class GuardTriggers {
    /** Has a row only inside Rowtail's own transactions. Nothing in the rows tells its deletes from a plain one's. */
    private static final String MOVING = "_rowtail_moving";

    private GuardTriggers() {}

    static void create(SqlSession database, String table) {
        database.execute("CREATE TABLE IF NOT EXISTS " + MOVING + "(rows)");
        for (String event : List.of("UPDATE", "DELETE")) {
            database.execute("""
                    CREATE TRIGGER %s BEFORE %s ON %s WHEN old.phase <> 0 AND NOT EXISTS (SELECT 1 FROM %s)
                    BEGIN SELECT RAISE(ABORT, 'Write only phase 0 of this table: see rowtail three-phase setup'); END""".formatted(PhasedTable.newName("_rowtail_guard_"), event, Sql.quote(table), MOVING));
        }
    }

    /** Lets the work pass the guards. Call inside a transaction, and roll that back if this throws. */
    static boolean lifted(SqlSession database, BooleanSupplier work) {
        if (!database.has(MOVING)) {
            return work.getAsBoolean();
        }
        database.update("INSERT INTO " + MOVING + " VALUES (1)", List.of());
        boolean result = work.getAsBoolean();
        database.update("DELETE FROM " + MOVING, List.of());
        return result;
    }
}
