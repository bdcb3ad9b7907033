package io.rowtail.capture;

import io.rowtail.testing.Application;
import io.rowtail.testing.Descriptors;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A database that another process writes, and a place for its store. */
abstract class CaptureFixture {
    static final String TABLE = "CREATE TABLE t(id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, 'a'), (2, 'b');";

    @AutoClose
    static Application app;

    @TempDir
    Path folder;

    Path database;
    Path store;

    @BeforeAll
    static void startApplication() {
        app = new Application();
    }

    @BeforeEach
    void name() {
        database = folder.resolve("app.db");
        store = folder.resolve("store");
    }

    @AfterEach
    void disconnect() {
        app.disconnect(database);
    }

    void sql(String script) {
        app.execute(database, script);
    }

    CaptureOptions stored() {
        return new CaptureOptions().store(store);
    }

    CaptureOptions withSnapshot() {
        return stored().snapshot(CaptureOptions.Snapshot.INITIAL);
    }

    Follower follow(CaptureOptions options) {
        return new Follower(database, options).following();
    }

    /** Shows Rowtail that the application locks as usual, after which it lays out the next log. */
    void openAndClose() {
        sql("SELECT count(*) FROM sqlite_schema");
        awaitLogOpened();
        app.disconnect(database);
    }

    void awaitLogOpened() {
        Descriptors.awaitOpen(ProcessHandle.current(), side("-wal"));
    }

    /** Waits until Rowtail is ready for the next connection. */
    void awaitEmptyLog() {
        Follower.waitFor(
                () -> side("-wal").toFile().exists() && side("-wal").toFile().length() == 0);
    }

    Path side(String suffix) {
        return Path.of(database + suffix);
    }
}
