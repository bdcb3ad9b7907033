package io.rowtail.connect;

import io.rowtail.testing.Application;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** A real application in another process, and the real connector on its database. */
public abstract class ConnectorFixture {
    private static final Path LOG = Path.of(System.getProperty("org.slf4j.simpleLogger.logFile", "target/test.log"));

    @AutoClose
    static Application app;

    @TempDir
    Path directory;

    protected final TaskDriver driver = new TaskDriver().with("include.schema.changes=false");
    Path database;
    private long logStart;

    @BeforeAll
    static void startApplication() {
        app = new Application();
    }

    @BeforeEach
    void nameDatabase() {
        database = directory.resolve("app.db");
        if (this instanceof AgentTransportTest.ThroughAgent) {
            driver.throughAgent(directory.resolve("agent"));
        }
        LoggerFactory.getLogger(getClass()).info("Next test");
        logStart = LOG.toFile().length();
    }

    @AfterEach
    void stopTasks() {
        driver.close();
    }

    /** Creates the database and starts the connector. Every later commit will be streamed. */
    protected void follow(String script, String... settings) {
        app.create(database, "PRAGMA synchronous = OFF; " + script);
        driver.with("database.path=" + database).with(settings).start();
        driver.pollUntil(this::isReady);
    }

    /** For a test that handles the worker's own files. */
    void assumeLocal() {
        Assumptions.assumeFalse(this instanceof AgentTransportTest.ThroughAgent);
    }

    protected void execute(String script) {
        app.execute(database, script);
    }

    /** The next records, whose offsets are then stored. */
    List<String> next(int count) {
        return Records.summaries(driver.store(driver.take(count)));
    }

    /** What has been logged during this test. */
    String log() {
        try (InputStream in = Files.newInputStream(LOG)) {
            in.skipNBytes(logStart);
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean isReady() {
        return (boolean) driver.metric("snapshot", "SnapshotCompleted");
    }
}
