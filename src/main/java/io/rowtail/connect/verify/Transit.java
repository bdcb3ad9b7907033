package io.rowtail.connect.verify;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Follows what is on its way at one moment, until it has all arrived: first until the connector has delivered it to Kafka,
 * and then until the sink has committed all that its topics hold by then.
 */
final class Transit {
    /** @param place changes as the work goes on */
    record Leg(boolean isDone, String place) {}

    /** Nothing is being awaited then but the rows themselves. */
    private static final Duration WITHOUT_KAFKA = Duration.ofSeconds(10);

    private final Supplier<Leg> connector;
    private final @Nullable SinkOffsets offsets;
    private final List<String> topics;
    private @Nullable Map<TopicPartition, Long> ends;

    /** @param offsets null if Kafka's address is not known, and then nothing can be shown to have arrived */
    Transit(Supplier<Leg> connector, @Nullable SinkOffsets offsets, List<String> topics) {
        this.connector = connector;
        this.offsets = offsets;
        this.topics = topics;
    }

    /**
     * Waits until all has arrived, or the caller has no more need of it.
     *
     * @param meanwhile is run between the looks, and gives a state that changes as rows arrive, or null to end the wait
     * @throws StalledException if nothing moves for so long
     */
    void await(Duration patience, Supplier<@Nullable Object> meanwhile) {
        Patience waiting = new Patience(offsets == null ? Collections.min(List.of(patience, WITHOUT_KAFKA)) : patience);
        for (Leg leg = look(); !leg.isDone; leg = look()) {
            Object state = meanwhile.get();
            if (state == null) {
                return;
            }
            if (!waiting.lasts(List.of(leg.place, state))) {
                throw new StalledException(obstacle(patience.toSeconds()));
            }
        }
    }

    private Leg look() {
        if (offsets == null) {
            return new Leg(false, "");
        }
        if (ends == null) {
            Leg leg = connector.get();
            if (!leg.isDone) {
                return leg;
            }
            ends = offsets.ends(topics);
        }
        return offsets.reach(ends);
    }

    private String obstacle(long seconds) {
        if (offsets == null) {
            return "Some rows are not as in the source, but only Kafka can tell whether they are still on their way. Give --bootstrap-server.";
        }
        return (ends == null
                        ? "The source connector is not moving: it has delivered nothing for %d s. Check that it is running."
                        : "The sink is not moving: it has records to write, and has committed none for %d s. Check that it is running.")
                .formatted(seconds);
    }
}
