package io.rowtail.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A replica can take its source's place. */
class TakeOverTest extends ReplicaFixture {
    private static final String SEQUENCES = "SELECT name, seq FROM sqlite_sequence ORDER BY 1";
    private static final String TABLES = """
            CREATE TABLE orders(id INTEGER PRIMARY KEY AUTOINCREMENT, item);
            CREATE TABLE audit(id INTEGER PRIMARY KEY AUTOINCREMENT, what);
            CREATE TRIGGER noted AFTER INSERT ON orders BEGIN INSERT INTO audit(what) VALUES (new.id); END;
            INSERT INTO orders(item) VALUES ('a'), ('b'), ('c'); DELETE FROM orders WHERE id = 3""";

    @Test
    void theDocumentedStepsGiveOutNoIdTwice() {
        start(TABLES);
        write("BEGIN; INSERT INTO orders(item) VALUES ('d'); DELETE FROM orders WHERE id = 4; COMMIT");
        stop();

        app.execute(copy, "DROP TABLE _rowtail_replica; DROP TABLE _rowtail_replica_schema");
        assertSame("SELECT type, name, sql FROM sqlite_schema ORDER BY 1, 2");
        app.execute(copy, "INSERT INTO orders(item) VALUES ('e')");
        assertThat(read("SELECT id FROM orders")).containsExactly("1", "2", "5");
        assertThat(read("SELECT max(what) FROM audit")).containsExactly("5");
        assertThat(read("PRAGMA integrity_check")).containsExactly("ok");
    }

    @Test
    void theSequencesAreTheSourcesWhateverChangesThem() {
        start(TABLES);
        for (String write : List.of(
                "UPDATE sqlite_sequence SET seq = 100 WHERE name = 'orders'",
                "UPDATE orders SET id = 500 WHERE id = 2",
                "ALTER TABLE orders RENAME TO sales",
                "ALTER TABLE sales DROP item",
                "DELETE FROM sqlite_sequence WHERE name = 'audit'",
                "UPDATE audit SET what = 0",
                "VACUUM",
                "BEGIN; DROP TABLE sales; INSERT INTO audit(what) VALUES (1); COMMIT")) {
            write(write);
            assertSame(SEQUENCES);
        }
        assertSound();
    }

    /** PHP's driver binds every value as text, and JavaScript's every number as a real. */
    @ParameterizedTest
    @ValueSource(strings = {"'1000'", "1000.0", "' +1000.7 '", "'99999999999999999999'"})
    void aSequenceThatWasNotSetAsAnIntegerCountsAsItDoesForSqlite(String number) {
        start(TABLES);
        write("UPDATE sqlite_sequence SET seq = %s WHERE name = 'orders'".formatted(number));
        assertSame("SELECT name, CAST(seq AS INTEGER) FROM sqlite_sequence ORDER BY 1");
    }

    @Test
    void rebuildingAMaskedTableLeavesNoSequenceOfItsOwn() {
        settings = Map.of("column.mask.with.3.chars", "orders.item", "copy.allow.list", ".*");
        start(TABLES);
        write("ALTER TABLE orders ADD n DEFAULT 1");
        assertSame(SEQUENCES);
    }

    @Test
    void noSequenceGivesAHiddenIdAway() {
        settings = Map.of("table.exclude.list", "audit", "column.mask.hash.v2.SHA-256.with.salt.s", "cards.id");
        start(TABLES + "; CREATE TABLE cards(id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO cards VALUES (4111)");
        assertThat(read(SEQUENCES)).containsExactly("orders|3");
    }
}
