package io.rowtail.connect;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a {@link DeltaExpander} every record of one partition, from its start up to the delta that is asked for. Asked
 * for an earlier one, it starts again. Whatever it cannot follow makes it forget the rows concerned, so that their next
 * delta is refused.
 */
final class PartitionExpander implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionExpander.class);
    private static final long UNKNOWN = Long.MAX_VALUE;

    private final TopicPartition partition;
    private final Consumer<byte[], byte[]> consumer;
    private final Duration timeout;
    private final JsonConverter json = new JsonConverter();
    private final LatestEvents latest = new LatestEvents(json);
    private final DeltaExpander expander = new DeltaExpander(latest::get, latest::put, latest::clear);
    private Iterator<ConsumerRecord<byte[], byte[]>> fetched = Collections.emptyIterator();

    /** The offset of the last record that {@link #latest} reflects. Unknown after a failure in mid-read. */
    private long reached = UNKNOWN;

    PartitionExpander(TopicPartition partition, Consumer<byte[], byte[]> consumer, Duration timeout) {
        this.partition = partition;
        this.consumer = consumer;
        this.timeout = timeout;
        json.configure(Map.of(), false);
        consumer.assign(List.of(partition));
    }

    /**
     * The update that the delta at this offset stands for, or its row's latest event if it is a repeat. A sink may not commit
     * the offset of a record that it is not given, and would then seem to be behind for good.
     */
    Struct expand(long offset, Struct delta) {
        if (offset <= reached) {
            startAgain();
        }
        reached = UNKNOWN;
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        ConsumerRecord<byte[], byte[]> record = next(deadlineNanos);
        while (record.offset() < offset) {
            follow(record);
            record = next(deadlineNanos);
        }
        if (record.offset() != offset || !delta.equals(struct(record.value()))) {
            throw new ConnectException(("The sink's record at offset %d of %s is not the one that ExpandDeltas reads "
                            + "there. Make it the first transform, give %s the sink's own cluster, and set "
                            + "consumer.override.isolation.level=read_committed on the sink.")
                    .formatted(offset, partition, ExpandDeltas.SERVERS));
        }
        try {
            Struct key = requireNonNull(struct(record.key()));
            Struct update = take(record).orElseGet(() -> requireNonNull(latest.get(key)));
            reached = offset;
            return update;
        } catch (RowtailException refused) {
            reached = offset;
            throw new ConnectException(
                    ("The delta at offset %d of %s cannot be expanded, as the topic lacks the row's previous value. "
                                    + "Ask the source for a snapshot of the table with snapshot.request.id, and run "
                                    + "the sink with errors.tolerance=all until it has passed that snapshot. Give "
                                    + "the topic retention.ms=-1 and no compaction.")
                            .formatted(offset, partition),
                    refused);
        }
    }

    private void follow(ConsumerRecord<byte[], byte[]> record) {
        try {
            Optional<Struct> unused = take(record);
        } catch (RowtailException refused) {
            // The sink is past this delta. It matters only if the row has another before it is sent whole.
        } catch (DataException unreadable) {
            latest.clear();
        }
    }

    private Optional<Struct> take(ConsumerRecord<byte[], byte[]> record) {
        Struct key = struct(record.key());
        try {
            return expander.expand(key, struct(record.value()));
        } catch (RowtailException refused) {
            latest.remove(requireNonNull(key));
            throw refused;
        }
    }

    private @Nullable Struct struct(byte @Nullable [] bytes) {
        Object value = json.toConnectData(partition.topic(), bytes).value();
        if (value != null && !(value instanceof Struct)) {
            throw new DataException("A record of %s is not a change event with its schema.".formatted(partition));
        }
        return (Struct) value;
    }

    private ConsumerRecord<byte[], byte[]> next(long deadlineNanos) {
        while (!fetched.hasNext()) {
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                throw new ConnectException(("ExpandDeltas could not read %s up to the sink's record in %d ms. Check "
                                + "its consumer.* settings. If the partition is just long, raise its %s, and the "
                                + "sink's consumer.override.max.poll.interval.ms above that.")
                        .formatted(partition, timeout.toMillis(), ExpandDeltas.TIMEOUT));
            }
            try {
                fetched = consumer.poll(Duration.ofNanos(leftNanos)).iterator();
            } catch (OffsetOutOfRangeException removedUnread) {
                startAgain();
            }
        }
        return fetched.next();
    }

    private void startAgain() {
        LOG.info("Reading {} from its start, for the values that its deltas change", partition);
        latest.clear();
        fetched = Collections.emptyIterator();
        consumer.seekToBeginning(List.of(partition));
    }

    @Override
    public void close() {
        try (latest) {
            consumer.close();
        }
    }
}
