package io.rowtail.connect.task;

import io.rowtail.capture.stream.Lag;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Works out what has become of the batches that the worker has taken. Connect never stores the offset of a record that a
 * transform drops, so stored offsets alone would leave a stream waiting for good.
 *
 * <p>The worker polls again only once it has dispatched the batch before. At least once, it has by then reported each
 * dropped record to {@code commitRecord}. Under exactly-once it does so only with the next Kafka transaction, and there
 * is none while all records are dropped. But only that worker calls {@code commit} on the task's own thread between
 * polls, and then whatever it has dispatched is either committed or dropped.
 */
final class SentBatches {
    /** Two full batches, so that the producer sends one while the next is made. */
    private static final long MAX_UNCONFIRMED_BYTES = 2 * Batch.MAX_BYTES;

    private record Unconfirmed(Lag lag, long bytes, AtomicInteger records) {}

    private final Collection<DatabaseRunner> runners;
    private final boolean commitsEveryBatch;
    private final Queue<Unconfirmed> unconfirmed = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Thread poller;

    // These belong to the task's thread.
    private @Nullable Batch latest;
    private boolean transactionEnded;
    private boolean isExactlyOnce;

    /** @param commitsEveryBatch whether the task ends a Kafka transaction with the last record of each batch */
    SentBatches(Collection<DatabaseRunner> runners, boolean commitsEveryBatch) {
        this.runners = runners;
        this.commitsEveryBatch = commitsEveryBatch;
    }

    void add(Batch batch) {
        if (batch.hasEvents()) {
            latest = batch;
            unconfirmed.add(new Unconfirmed(batch.lag(), batch.bytes(), batch.unconfirmed));
        }
    }

    /** Call it from {@code commit}, on any thread. */
    void offsetsCommitted() {
        if (Thread.currentThread().equals(poller)) {
            transactionEnded = true;
            isExactlyOnce = true;
        }
    }

    /** Connect does not tell a task, so this is false until the first Kafka transaction has ended. */
    boolean isExactlyOnce() {
        return isExactlyOnce;
    }

    /** Call it as a poll begins. Returns whether a database may now get further than its stored offset. */
    boolean review() {
        poller = Thread.currentThread();
        Batch batch = latest;
        latest = null;
        // The transaction may have ended within the latest batch, as at a pause, so that one waits for the next.
        boolean news = transactionEnded && committedBefore(batch);
        transactionEnded = false;
        if (batch != null) {
            news |= batch.dispatched();
            news |= commitsEveryBatch && committedBefore(null);
        }
        unconfirmed.removeIf(sent -> sent.records.get() <= 0);
        return news;
    }

    /**
     * Whether the next batch has to wait for the brokers. The producer's own limit does not bound the heap: it counts
     * compressed bytes, while the worker keeps each record uncompressed, in up to fifty times as much.
     */
    boolean isFull() {
        long bytes = 0;
        for (Unconfirmed sent : unconfirmed) {
            bytes += sent.bytes;
        }
        return bytes >= MAX_UNCONFIRMED_BYTES;
    }

    private boolean committedBefore(@Nullable Batch open) {
        unconfirmed.removeIf(batch -> open == null || !batch.records.equals(open.unconfirmed));
        boolean news = false;
        for (DatabaseRunner runner : runners) {
            news |= runner.delivery.committed();
        }
        return news;
    }

    /** Of the commits that have a record on its way to Kafka. Safe on any thread. */
    Lag lag() {
        return unconfirmed.stream()
                .filter(batch -> batch.records.get() > 0)
                .map(Unconfirmed::lag)
                .reduce(Lag.NONE, Lag::max);
    }
}
