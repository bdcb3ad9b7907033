package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.NamedDatabase;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Waits for what is on its way at one moment: first until the connector has delivered it to Kafka, and then until the sink
 * has committed all that its topics hold by then.
 */
final class Transit implements AutoCloseable {
    /** @param place changes as the work goes on */
    record Leg(boolean isDone, String place) {}

    interface Pastime {
        /** Gives a state that changes as rows arrive, or null to end the wait. */
        @Nullable
        Object pass() throws InterruptedException;
    }

    /** Nothing is being awaited then but the rows themselves. */
    private static final Duration WITHOUT_KAFKA = Duration.ofSeconds(10);

    final Duration patience;
    private final Map<String, Object> kafka;
    private final SinkSettings sink;
    private @Nullable SinkOffsets offsets;

    /** @param kafka empty if its address is not known, and then nothing can be shown to have arrived */
    Transit(Map<String, Object> kafka, SinkSettings sink, Duration patience) {
        this.kafka = kafka;
        this.sink = sink;
        this.patience = patience;
    }

    /** @throws StalledException if nothing moves for so long */
    void await(Supplier<Leg> connector, Collection<String> topics, Pastime meanwhile) throws InterruptedException {
        if (kafka.isEmpty()) {
            await(
                    () -> new Leg(false, ""),
                    meanwhile,
                    Collections.min(List.of(patience, WITHOUT_KAFKA)),
                    "Some rows are not as in the source, but only Kafka can tell whether they are still on their way. Give --bootstrap-server.");
            return;
        }
        String advice = " for %d s. Check that it is running.".formatted(patience.toSeconds());
        if (await(
                connector,
                meanwhile,
                patience,
                "The source connector is not moving: it has delivered nothing" + advice)) {
            try {
                await(
                        offsets().follow(topics),
                        meanwhile,
                        patience,
                        "The sink is not moving: it has records to write, and has committed none" + advice);
            } catch (KafkaException e) {
                throw unanswered(e);
            }
        }
    }

    /** Call it before rows count as stray. Unless they name their database, they may be another connector's. */
    void refuseOtherSources(NamedDatabase database, String topic) {
        if (database.tagged() || kafka.isEmpty() || !sink.mergesSources()) {
            return;
        }
        String prefix = database.topicPrefix();
        String ending = topic.substring(prefix.length());
        try {
            for (String other : offsets().topics()) {
                // A table's dots are escaped, but another delimiter may be part of its name.
                boolean mayBeOwn = other.equals(topic) || (other.startsWith(prefix) && !ending.startsWith("."));
                if (other.endsWith(ending) && !mayBeOwn && sink.consumes(other)) {
                    throw new RowtailException(
                            "The sink also reads %s into the table of %s, so rows that seem stray may be right. If none came from there, leave it out of the sink's topics."
                                    .formatted(other, topic));
                }
            }
        } catch (KafkaException e) {
            throw unanswered(e);
        }
    }

    private SinkOffsets offsets() {
        offsets = offsets == null ? new SinkOffsets(kafka, sink) : offsets;
        return offsets;
    }

    private StalledException unanswered(KafkaException cause) {
        return new StalledException(
                "Some rows are not as in the source, but Kafka cannot tell whether they are still on their way. "
                        + PostedSettings.describe(kafka, cause));
    }

    /** Returns false if the caller has no more need of it. */
    private static boolean await(Supplier<Leg> legs, Pastime meanwhile, Duration limit, String obstacle)
            throws InterruptedException {
        Patience waiting = new Patience(limit);
        for (Leg leg = legs.get(); !leg.isDone; leg = legs.get()) {
            Object state = meanwhile.pass();
            if (state == null) {
                return false;
            }
            if (!waiting.lasts(List.of(leg.place, state))) {
                throw new StalledException(obstacle);
            }
        }
        return true;
    }

    @Override
    public void close() {
        if (offsets != null) {
            offsets.close();
        }
    }
}
