package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TenantsTest extends ConnectorFixture {
    private Path tenants;

    @BeforeEach
    void deleteRemovedTenants() throws IOException {
        tenants = Files.createDirectory(directory.resolve("tenants"));
        driver.with(
                "database.glob=" + tenants + "/**/*.db",
                "database.removed.mode=delete",
                "database.removed.delay.ms=0",
                "tombstones.on.delete=false");
    }

    @Test
    void aRemovedTenantLosesItsRowsAndItsStoreAndItsNameIsFreeAgain() throws IOException {
        Path file = tenant("a.db", 1);
        driver.start();
        next(1);
        driver.stop();
        Files.delete(file);

        // The offset of these deletes is lost, so the store has to stay.
        assertThat(Records.summaries(driver.start().take(1))).containsExactly(row("a.db", "d", 1));
        driver.stop();
        driver.start();
        assertThat(next(1)).containsExactly(row("a.db", "d", 1));
        driver.pollUntil(() -> log().contains("Deleted the rows and the store of"));
        try (Stream<Path> all = Files.walk(directory)) {
            assertThat(all).noneMatch(path -> path.endsWith("base") || path.endsWith(".a.db-rowtail"));
        }

        tenant("a.db", 2);
        driver.stop();
        driver.start();
        assertThat(next(1)).containsExactly(row("a.db", "r", 2));
    }

    @Test
    void aTenantIsDeletedAlthoughItsJournalIsFull() throws IOException {
        Path file = tenant("a.db", 1);
        driver.with("journal.max.bytes=100000", "table.include.list=t").start();
        next(1);
        app.execute(file, "BEGIN; CREATE TABLE u AS SELECT randomblob(300000); INSERT INTO t VALUES (2); COMMIT");
        driver.take(1);
        app.disconnect(file);
        driver.stop();
        Files.delete(file);

        driver.start();
        assertThat(next(2)).containsExactly(row("a.db", "d", 1), row("a.db", "d", 2));
    }

    @Test
    void aTenantThatIsBackBeforeItsStoreGoesIsSentAgain() throws IOException {
        Path file = tenant("a.db", 1);
        driver.start();
        next(1);
        Files.move(file, directory.resolve("aside"));
        assertThat(Records.summaries(driver.take(1))).containsExactly(row("a.db", "d", 1));

        Files.move(directory.resolve("aside"), file);

        assertThat(next(1)).containsExactly(row("a.db", "r", 1));
    }

    @Test
    void aDirectoryThatIsEmptiedAsByAnUnmountRemovesNothing() throws IOException {
        Path volume = Files.createDirectory(tenants.resolve("volume"));
        tenant("volume/a.db", 1);
        Path removed = tenant("b.db", 1);
        tenant("c.db", 1);
        driver.with("database.removed.delay.ms=3600000");
        if (!(this instanceof AgentTransportTest.ThroughAgent)) {
            driver.with("state.dir=" + directory.resolve("state"));
        }
        driver.start();
        next(3);

        Files.move(volume, directory.resolve("unmounted"));
        Files.createDirectory(volume);
        Files.delete(removed);

        driver.pollUntil(() -> states().equals(Map.of("b.db", "REMOVED", "c.db", "FOLLOWING")));
        assertThat(driver.unread()).isEmpty();
        assertThat(driver.metric("streaming", "Connected")).isEqualTo(true);
    }

    @Test
    void listsChooseTheDatabasesToFollowAndToSendAgain() {
        tenant("a.db", 1);
        Path other = tenant("b.db", 1);
        tenant("test.db", 1);
        driver.with("database.exclude.list=test.*").start();
        assertThat(next(2)).containsExactlyInAnyOrder(row("a.db", "r", 1), row("b.db", "r", 1));
        assertThat(states()).containsOnlyKeys("a.db", "b.db");
        driver.stop();

        driver.with("snapshot.request.id=1", "snapshot.request.databases=a.db").start();
        driver.pollUntil(() -> (boolean) driver.metric("snapshot", "SnapshotCompleted"));
        app.execute(other, "INSERT INTO t VALUES (2)");

        assertThat(next(2)).containsExactlyInAnyOrder(row("a.db", "r", 1), row("b.db", "c", 2));
    }

    private Map<String, String> states() {
        Map<String, String> states = new TreeMap<>();
        for (Object row : ((TabularData) driver.metric("streaming", "Databases")).values()) {
            CompositeData entry = (CompositeData) row;
            states.put((String) entry.get("key"), (String) ((CompositeData) entry.get("value")).get("state"));
        }
        return states;
    }

    private Path tenant(String name, int id) {
        Path file = app.create(
                tenants.resolve(name),
                "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (%d)".formatted(id));
        app.disconnect(file);
        return file;
    }

    private static String row(String database, String op, int id) {
        return "app.t {_db='%s', id=%d} %s {id=%d, _db='%s'}".formatted(database, id, op, id, database);
    }
}
