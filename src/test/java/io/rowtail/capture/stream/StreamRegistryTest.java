package io.rowtail.capture.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StreamRegistryTest {
    private final StreamRegistry<Idle> registry = new StreamRegistry<>();
    private final List<Idle> started = new ArrayList<>();
    private final List<Idle> gone = new ArrayList<>();

    private static final class Idle extends StreamRunner {
        int turnsQueued;

        Idle() {
            super(new FailurePolicy("a test", 0, () -> 0));
        }

        @Override
        protected void queueTurn() {
            turnsQueued++;
        }

        @Override
        protected boolean isWorthRetrying(RuntimeException cause, boolean hasBeenOpen) {
            return true;
        }

        @Override
        protected void gaveUp(RuntimeException cause) {
            throw cause;
        }
    }

    @Test
    void aDatabaseThatComesBackGetsARunnerOnlyOnceTheFormerHasClosed() {
        follow("a");
        Idle first = started.get(0);
        follow();
        follow();
        follow("a");
        assertThat(gone).containsExactly(first);
        assertThat(registry.runners()).containsExactly(first);

        first.close();
        follow("a");
        assertThat(started).hasSize(2);
        assertThat(registry.runners()).containsExactly(started.get(1));
    }

    @Test
    void wakeUpsQueueOneTurnAtATimeAndNoneIsLost() {
        Idle runner = new Idle();
        runner.wake();
        runner.wake();
        runner.takeTurn(() -> {
            runner.wake();
            assertThat(runner.turnsQueued).isOne();
        });
        assertThat(runner.turnsQueued).isEqualTo(2);

        runner.takeTurn(() -> {});
        assertThat(runner.turnsQueued).isEqualTo(2);
        runner.wake();
        assertThat(runner.turnsQueued).isEqualTo(3);
    }

    private void follow(String... names) {
        registry.removeDeparted();
        registry.follow(Set.of(names), name -> start(), gone::add);
    }

    private Idle start() {
        Idle runner = new Idle();
        started.add(runner);
        return runner;
    }
}
