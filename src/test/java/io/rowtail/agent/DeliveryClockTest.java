package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.capture.engine.Backlog;
import java.time.Instant;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The test plays the recording, which journals a marker soon after each request for one. */
class DeliveryClockTest {
    private final DeliveryClock clock = new DeliveryClock();
    private UUID stream = UUID.randomUUID();
    private long head;
    private long lastChange = -1;
    private long lastMarker;
    private long released;

    @Test
    void anIdleDatabaseGetsAMarkerOnlyWhenSomebodyWantsToKnow() {
        tend(1000);
        assertThat(head).isZero();
        assertThat(clock.deliveredUntil()).isNull();

        clock.want();
        tend(2000);
        releaseAll();
        assertThat(clock.deliveredUntil()).isEqualTo(Instant.ofEpochMilli(2000));
        assertThat(clock.lagMillis(9000)).isZero();
    }

    @Test
    void aCommitLagsUntilTheMarkerAfterItIsReleased() {
        lastChange = ++head;
        tend(1000);
        released = lastChange;
        tend(2000);
        assertThat(clock.lagMillis(5000)).isEqualTo(4000);
        assertThat(clock.deliveredUntil()).isNull();

        releaseAll();
        assertThat(clock.lagMillis(5000)).isZero();
        assertThat(clock.deliveredUntil()).isEqualTo(Instant.ofEpochMilli(1000));
    }

    @Test
    void otherSubscriptionsMarkersAreNoLagAndAskForNoMore() {
        lastMarker = ++head;
        tend(1000);

        assertThat(head).isEqualTo(1);
        assertThat(clock.lagMillis(5000)).isZero();
    }

    @Test
    void aLongStallKeepsItsAgeAndATimeWithoutRecordingCounts() {
        clock.interrupt(500);
        for (int second = 1; second <= 1000; second++) {
            lastChange = ++head;
            tend(second * 1000L);
        }
        assertThat(clock.lagMillis(1_000_500)).isEqualTo(1_000_000);

        releaseAll();
        assertThat(clock.deliveredUntil()).isEqualTo(Instant.ofEpochMilli(1_000_000));
    }

    @Test
    void aNewStreamHasDeliveredNothing() {
        lastChange = ++head;
        tend(1000);
        releaseAll();
        stream = UUID.randomUUID();
        clock.observe(backlog());

        assertThat(clock.deliveredUntil()).isNull();
    }

    private void tend(long nowMillis) {
        clock.observe(backlog());
        clock.advance(backlog(), nowMillis, () -> {
            lastMarker = ++head;
            return head - 1;
        });
    }

    private void releaseAll() {
        released = head;
        clock.observe(backlog());
    }

    private Backlog backlog() {
        return new Backlog(stream, head, lastChange, lastMarker, released, null);
    }
}
