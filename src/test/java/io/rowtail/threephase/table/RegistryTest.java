package io.rowtail.threephase.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.schema.Table;
import io.rowtail.threephase.Replication;
import io.rowtail.threephase.Sqlite;
import io.rowtail.threephase.ThreePhase;
import java.util.List;
import org.junit.jupiter.api.Test;

class RegistryTest extends Replication {
    private static final String METER = """
            CREATE TABLE meter(id, phase, volts, deleted, PRIMARY KEY (id, phase));
            INSERT INTO meter VALUES (1, 0, 229, 0), (1, 1, 230, 0), (1, 2, 231, 1);""";
    private static final List<String> READINGS = List.of("229", "230", "231");

    @Test
    void aTableThatOnlyHasTheShapeKeepsItsRowsInSourceAndReplica() throws Exception {
        application.execute(METER);
        ThreePhase.setup(source, "docs");
        ThreePhase.checkpoint(source, replica);
        put(1, "a");
        changeset();
        apply();

        assertThat(replicated()).containsExactly("1|a");
        assertThat(application.run("SELECT volts FROM meter")).isEqualTo(READINGS);
        assertThat(Sqlite.query(replica, "SELECT volts FROM meter")).isEqualTo(READINGS);
    }

    @Test
    void ofSeveralUnregisteredTablesNoneIsGuessed() {
        application.execute(METER);
        assertRefused(this::changeset, "Passing over \"docs\", \"meter\"", "three-phase setup");
        assertThat(application.run("SELECT name FROM sqlite_schema WHERE name GLOB '_rowtail*'"))
                .isEmpty();
    }

    @Test
    void convertingATableDoesNotAdoptTheOnlyOneOfThatShape() {
        application.execute("DROP TABLE docs; CREATE TABLE notes(id PRIMARY KEY);" + METER);
        ThreePhase.setup(source, "notes");
        assertThat(tables()).containsExactly("notes");
    }

    @Test
    void droppingTheRegisteredTableDoesNotMakeAnotherTheOnlyOne() throws Exception {
        changeset();
        application.execute("DROP TABLE docs;" + METER);
        assertRefused(this::changeset, "Passing over \"meter\"");
        application.execute("ALTER TABLE meter RENAME TO docs");
        assertRefused(this::changeset, "Passing over \"docs\"");
        assertThat(application.run("SELECT volts FROM docs")).isEqualTo(READINGS);
    }

    @Test
    void aTableStaysRegisteredThroughARenameAndARebuild() throws Exception {
        changeset();
        application.execute(METER + "ALTER TABLE docs RENAME TO papers");
        changeset();
        application.execute("""
                CREATE TABLE fresh(id, body, title, phase, deleted, PRIMARY KEY (id, phase));
                DROP TABLE papers; ALTER TABLE fresh RENAME TO Papers""");
        assertThat(tables()).containsExactly("Papers");
    }

    @Test
    void theTablesOfALedgerThatListsNoneAreKnownByTheirIndexes() throws Exception {
        application.execute("CREATE TABLE notes(id PRIMARY KEY)");
        ThreePhase.setup(source, "docs");
        ThreePhase.setup(source, "notes");
        application.execute(METER + "DELETE FROM _rowtail_ledger WHERE section = 'tables'");
        changeset();
        assertThat(tables()).containsExactly("docs", "notes");
    }

    private List<String> tables() {
        return ThreePhase.tables(source).stream().map(Table::name).toList();
    }
}
