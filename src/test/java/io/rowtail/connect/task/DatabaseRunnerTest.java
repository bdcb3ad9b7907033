package io.rowtail.connect.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.Lag;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.connect.TaskDriver;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.mapping.Survey;
import io.rowtail.store.Position;
import io.rowtail.store.StoreLostException;
import io.rowtail.testing.FakeScheduler;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Retrying, with a stream that fails on demand and a clock that the test moves. */
class DatabaseRunnerTest {
    private static final String FLEET = "database.glob=/data/*.db";
    private static final String SINGLE = "database.path=/data/app.db";

    @TempDir
    private Path state;

    private final FakeScheduler clock = new FakeScheduler();
    private final List<StreamOptions> opens = new ArrayList<>();
    private final List<RuntimeException> taskFailures = new ArrayList<>();
    private RuntimeException onOpen;
    private RuntimeException onPoll;
    private boolean awaitsEvents;
    private int closes;
    private DatabaseRunner runner;

    @Test
    void inAFleetThePauseDoublesUpToTenSecondsUntilTheDatabaseRecovers() {
        onOpen = new RowtailException("It is broken.");
        start(FLEET);
        assertThat(Stream.generate(this::millisUntilReopened).limit(8))
                .containsExactly(250, 500, 1000, 2000, 4000, 8000, 10_000, 10_000);

        onOpen = null;
        millisUntilReopened();
        assertThat(runner.describe().isFailing()).isTrue();

        runner.poll(new Batch(1));
        runner.tend();
        assertThat(runner.describe().isFailing()).isFalse();

        failPoll(new RowtailException("It is broken again."));
        assertThat(millisUntilReopened()).isEqualTo(250);
        assertThat(taskFailures).isEmpty();
    }

    @Test
    void aStreamWhoseEventsAreStillOnTheirWayHasNotRecovered() {
        start(FLEET);
        failPoll(new RowtailException("It is broken."));
        onPoll = null;
        awaitsEvents = true;
        millisUntilReopened();
        runner.poll(new Batch(1));
        runner.tend();
        assertThat(runner.describe().isFailing()).isTrue();

        awaitsEvents = false;
        runner.tend();
        assertThat(runner.describe().isFailing()).isFalse();
    }

    @Test
    void aRetriableFailureIsTriedAtOnePaceAndNeverFailsTheTask() {
        onOpen = new RetriableException("It is locked.") {};
        start(SINGLE, "snapshot.mode=always");

        assertThat(Stream.generate(this::millisUntilReopened).limit(20)).containsOnly(250);
        assertThat(opens).extracting(options -> options.snapshot).containsOnly(Snapshot.ALWAYS);
        assertThat(taskFailures).isEmpty();
    }

    @Test
    void aStreamThatIsOpenedAgainTakesNoSecondSnapshot() {
        start(FLEET, "snapshot.mode=always");
        failPoll(new RowtailException("It is broken."));
        millisUntilReopened();

        assertThat(opens).extracting(options -> options.snapshot).containsExactly(Snapshot.ALWAYS, Snapshot.INITIAL);
    }

    @Test
    void anyOtherFailureOfTheOnlyDatabaseFailsTheTask() {
        start(SINGLE);
        failPoll(new RowtailException("It is broken."));

        assertThat(taskFailures).containsExactly(onPoll);
        assertThat(runner.describe().isFailing()).isTrue();
        assertThat(closes).isOne();
    }

    @Test
    void aLostStreamNamesTheRemedy() {
        start(SINGLE);
        failPoll(new StoreLostException("/data/store", "is missing"));

        assertThat(taskFailures).singleElement().asString().contains("is missing", "snapshot.mode=when_needed");
    }

    @Test
    void whenNeededStartsALostStreamAfreshUntilThatHasWorked() {
        start(SINGLE, "snapshot.mode=when_needed");
        failPoll(new StreamLostException("Changes were never sent.") {});
        onOpen = new RetriableException("It is locked.") {};
        millisUntilReopened();
        onOpen = null;
        millisUntilReopened();
        failPoll(new RetriableException("It is locked.") {});
        millisUntilReopened();

        assertThat(opens)
                .extracting(options -> options.start().afresh())
                .containsExactly(Afresh.NEVER, Afresh.ALWAYS, Afresh.ALWAYS, Afresh.NEVER);
        assertThat(taskFailures).isEmpty();
    }

    private void start(String... settings) {
        Map<String, String> given = TaskDriver.parse(settings);
        given.put("topic.prefix", "app");
        given.put("state.dir", state.toString());
        ConnectorConfig config = new ConnectorConfig(given);
        NamedDatabase database = new NamedDatabase("app.db", Path.of("/data/app.db"), false, "app", Map.of(), false);
        TaskScope scope = TaskScope.of(config, false, clock::nanoTime);
        runner = new DatabaseRunner(
                database, new Delivery(database, scope), scope, new FailingSource(), woken -> {}, taskFailures::add);
        runner.open(null, Runnable::run);
    }

    private final class FailingSource implements StreamSource {
        @Override
        public void forget() {
            throw new AssertionError("The database has not been removed.");
        }

        @Override
        public ChangeStream open(StreamOptions options) {
            opens.add(options);
            if (onOpen != null) {
                throw onOpen;
            }
            return new EmptyStream();
        }

        @Override
        public Optional<Status> recording() {
            return Optional.empty();
        }

        @Override
        public void handOver(boolean inOutage, Runnable released) {}

        @Override
        public void close() {
            throw new AssertionError("A failure must not end the recording.");
        }
    }

    private void failPoll(RuntimeException failure) {
        onPoll = failure;
        runner.poll(new Batch(1));
    }

    private int millisUntilReopened() {
        int millis = 0;
        for (; !runner.isDueToOpen(); millis++) {
            assertThat(millis).isLessThan(60_000);
            clock.advanceMillis(1);
        }
        runner.open(null, Runnable::run);
        return millis;
    }

    private final class EmptyStream implements ChangeStream {
        @Override
        public List<Event> poll(int maxEvents) {
            if (onPoll != null) {
                throw onPoll;
            }
            return List.of();
        }

        @Override
        public void acknowledge(Position position) {}

        @Override
        public void skipTo(Position position) {}

        @Override
        public boolean awaitsEvents() {
            return awaitsEvents;
        }

        @Override
        public Lag unread() {
            return Lag.NONE;
        }

        @Override
        public Status status() {
            return Status.UNREAD;
        }

        @Override
        public Survey survey(Survey questions, List<Path> others) {
            return questions;
        }

        @Override
        public Map<String, String> notes() {
            return Map.of();
        }

        @Override
        public void putNotes(Map<String, String> notes) {}

        @Override
        public void close() {
            closes++;
        }
    }
}
