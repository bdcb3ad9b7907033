package io.rowtail.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.capture.Event;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.diff.ObjectRows;
import io.rowtail.selection.Selection;
import io.rowtail.store.Position;
import io.rowtail.testing.Application;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A replica in this process. Another process writes the source, and reads both. */
abstract class ReplicaFixture {
    static Application app;

    @TempDir
    Path folder;

    Path source;
    Path copy;
    final List<String> notices = new ArrayList<>();
    Map<String, String> settings = Map.of();

    private LiveReplica replica;
    private final Subscriber subscriber = new Subscriber(Engine.SHARED);
    private ChangeStream stream;

    @BeforeAll
    static void startApplication() {
        app = new Application();
    }

    @AfterAll
    static void endApplication() {
        app.close();
    }

    @BeforeEach
    void namePaths() {
        source = folder.resolve("app.db");
        copy = folder.resolve("replica.db");
    }

    void start(String script) {
        app.execute(source, script + "; PRAGMA journal_mode = WAL");
        catchUp();
    }

    /** Runs a script on the source, and waits until the replica has it. */
    void write(String script) {
        app.execute(source, script);
        catchUp();
    }

    /** Each reader asks for a snapshot of the schema, which comes after all that has been committed. */
    void catchUp() {
        if (replica == null) {
            replica = new LiveReplica(
                    ReplicaPath.check(copy, source),
                    List.of(Selection.digestOfHiding(settings)),
                    () -> "replica",
                    notices::add,
                    false);
        }
        Position position = replica.position();
        StreamOptions options = new StreamOptions()
                .filtered(
                        ChangeFilter.of(new Selection(settings), ChangeFilter.Purpose.MIRROR), ObjectRows.TABLE::equals)
                .from(
                        new StreamOptions.Start(true, position, position == null ? Afresh.ALWAYS : Afresh.NEVER),
                        () -> {});
        options.snapshotRequest = UUID.randomUUID().toString();

        StoreOptions storage = new StoreOptions(folder.resolve("state"), 1 << 30, 0, false, warning -> {});
        stream = subscriber.read(source, storage, options);
        AtomicBoolean hadSnapshot = new AtomicBoolean();
        await().pollInSameThread().pollInterval(Duration.ofMillis(1)).until(() -> {
            List<Event> events = stream.poll(100);
            replica.apply(events);
            hadSnapshot.compareAndSet(false, events.stream().anyMatch(event -> event.inSnapshot() && event.last()));
            return hadSnapshot.get() && events.size() < 100 && !stream.status().snapshotPending();
        });
        stream.acknowledge(replica.position());
    }

    /** What the replica does while no event comes. */
    void idle() {
        replica.apply(List.of());
    }

    @AfterEach
    void stop() {
        try (LiveReplica first = replica;
                Subscriber second = subscriber) {
            replica = null;

            stream = null;
        }
    }

    List<String> read(String query) {
        return app.query(copy, query);
    }

    void assertSame(String... queries) {
        for (String query : queries) {
            assertThat(read(query)).as(query).isNotEmpty().isEqualTo(app.query(source, query));
        }
    }

    /** Also that the replica is sound, and passes its own check when it is opened again. */
    void assertSound() {
        assertThat(read("PRAGMA integrity_check")).containsExactly("ok");
        stop();
        catchUp();
    }
}
