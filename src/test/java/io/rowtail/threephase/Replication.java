package io.rowtail.threephase;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A source with one table made by hand, and the places for its changesets and its replica. */
public abstract class Replication {
    @TempDir
    protected Path folder;

    protected Sqlite application;
    protected Path source;
    protected Path replica;
    protected Path changesets;

    @BeforeEach
    void createSource() throws SQLException {
        source = folder.resolve("my app?#%.db");
        replica = folder.resolve("replica?#%.db");
        changesets = folder.resolve("out/changesets");
        application = new Sqlite(source);
        application.execute(
                "CREATE TABLE docs(id INT, body, phase INT DEFAULT 0, deleted BOOL DEFAULT 0, PRIMARY KEY (id, phase))");
    }

    @AfterEach
    void closeSource() throws SQLException {
        application.close();
    }

    protected void put(int id, Object body) {
        application.run("REPLACE INTO docs(id, body) VALUES (?, ?)", id, body);
    }

    protected void delete(int id) {
        application.run("REPLACE INTO docs(id, deleted) VALUES (?, 1)", id);
    }

    protected List<Path> changeset() throws InterruptedException {
        List<Path> files = new ArrayList<>();
        ThreePhase.changeset(source, changesets, files::add);
        return files;
    }

    protected List<Path> apply() {
        List<Path> files = new ArrayList<>();
        ThreePhase.apply(replica, changesets, files::add);
        return files;
    }

    protected List<String> replicated() throws SQLException {
        return Sqlite.query(replica, "SELECT id, body FROM docs ORDER BY id");
    }

    protected static void assertRefused(ThrowingCallable operation, String... fragments) {
        assertThatThrownBy(operation).isInstanceOf(RowtailException.class).hasMessageContainingAll(fragments);
    }
}
