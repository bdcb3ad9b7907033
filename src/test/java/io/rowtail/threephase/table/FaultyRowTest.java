package io.rowtail.threephase.table;

import io.rowtail.threephase.Replication;
import io.rowtail.threephase.Sqlite;
import io.rowtail.threephase.ThreePhase;
import org.junit.jupiter.api.Test;

class FaultyRowTest extends Replication {
    @Test
    void aRowThatBreaksThePatternIsNamedByItsRowidAndNotByAColumnOfThatName() {
        application.execute("""
                DROP TABLE docs; CREATE TABLE docs(id, rowid, phase, deleted, PRIMARY KEY (id, phase));
                INSERT INTO docs(oid, rowid, id, phase) VALUES (41, 7, 1, 0), (42, 8, 2, 5)""");
        assertRefused(this::changeset, "In table \"docs\", the row with rowid 42 has");
    }

    @Test
    void aTableWithoutRowidsHasNoneToName() {
        application.execute("""
                CREATE TABLE t(id, phase, deleted, PRIMARY KEY (id, phase)) WITHOUT ROWID;
                INSERT INTO t VALUES (1, 5, 0)""");
        assertRefused(() -> ThreePhase.setup(source, "t"), "In table \"t\", a row has");
    }

    @Test
    void setupNamesTheRowWithoutAKey() {
        application.execute("CREATE TABLE t(id PRIMARY KEY); INSERT INTO t VALUES ('a'), (NULL)");
        assertRefused(() -> ThreePhase.setup(source, "t"), "NULL in its primary key, in the row with rowid 2");
    }

    @Test
    void aRowThatCannotMoveIsNamed() {
        application.execute("""
                CREATE TRIGGER stuck BEFORE UPDATE ON docs BEGIN SELECT RAISE(IGNORE); END;
                INSERT INTO docs(rowid, id) VALUES (42, 1)""");
        assertRefused(this::changeset, "the row with rowid 42 cannot leave phase 0");
    }

    @Test
    void aReplicaNamesTheRowThatIsInTheWay() throws Exception {
        ThreePhase.checkpoint(source, replica);
        Sqlite.query(replica, "INSERT INTO docs(rowid, id, phase) VALUES (42, 1, 2)");
        put(1, "a");
        changeset();
        assertRefused(this::apply, "already has a row", "the row with rowid 42");
    }
}
