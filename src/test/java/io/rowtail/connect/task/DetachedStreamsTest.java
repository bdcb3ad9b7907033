package io.rowtail.connect.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.RowtailException;
import io.rowtail.testing.FakeScheduler;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DetachedStreamsTest {
    private final FakeScheduler clock = new FakeScheduler();
    private final DetachedStreams detached = new DetachedStreams(clock);
    private final AtomicInteger closed = new AtomicInteger();

    @TempDir
    Path store;

    @Test
    void oneIsClosedWhenItsTimeIsUp() {
        detached.keep(store, closed::incrementAndGet, Duration.ofMinutes(1));
        clock.advanceMillis(60_000);
        assertThat(closed).hasValue(0);
        clock.advanceMillis(500);
        assertThat(closed).hasValue(1);
        assertThat(clock.isIdle()).isTrue();
    }

    @Test
    void oneIsClosedWhenAnotherWorkerAsksForItsStore() {
        detached.keep(store, closed::incrementAndGet, Duration.ofMinutes(1));
        DetachedStreams.askFor(store);
        clock.advanceMillis(500);
        assertThat(closed).hasValue(1);
        assertThat(store).isEmptyDirectory();
    }

    @Test
    void oneThatFailsToCloseStrandsNoOther() {
        Runnable failing = () -> {
            closed.incrementAndGet();
            throw new RowtailException("The disk is full.");
        };
        detached.keep(store.resolve("a"), failing, Duration.ZERO);
        detached.keep(store.resolve("b"), failing, Duration.ZERO);
        clock.advanceMillis(500);
        assertThat(closed).hasValue(2);
    }
}
