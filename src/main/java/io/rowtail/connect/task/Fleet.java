package io.rowtail.connect.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.StreamRegistry;
import io.rowtail.connect.config.NamedDatabase;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.zip.CRC32;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The databases of one task; with database.path there is one. */
final class Fleet {
    private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);
    /** How long the first record of a batch may wait for more databases' turns. */
    private static final long MAX_ROUND_NANOS = MILLISECONDS.toNanos(10);

    private final TaskScope scope;
    private final Function<NamedDatabase, StreamSource> sources;
    private final StreamRegistry<DatabaseRunner> registry = new StreamRegistry<>();
    private final BlockingQueue<DatabaseRunner> ready = new LinkedBlockingQueue<>();
    /** How far the files that have gone were sent, which the stored offsets may not say yet when one comes back. */
    private final Map<String, Delivery> departed = new HashMap<>();

    private volatile @Nullable Throwable failure;
    private volatile boolean isListed;
    private boolean closed;

    Fleet(TaskScope scope, Function<NamedDatabase, StreamSource> sources) {
        this.sources = sources;
        this.scope = scope;
    }

    Collection<DatabaseRunner> runners() {
        return registry.runners();
    }

    /** Follows this task's share of these databases from now on, and no others. */
    synchronized void update(List<NamedDatabase> databases) {
        if (closed) {
            return;
        }
        for (DatabaseRunner runner : registry.removeDeparted()) {
            if (runner.delivery.isAhead()) {
                departed.put(runner.database.name(), runner.delivery);
            }
        }
        Map<String, NamedDatabase> ours = new LinkedHashMap<>();
        databases.stream().filter(this::isOurs).forEach(database -> ours.putIfAbsent(database.name(), database));
        for (DatabaseRunner runner : runners()) {
            if (ours.getOrDefault(runner.database.name(), runner.database).isRemoved() != runner.database.isRemoved()) {
                runner.leave();
            }
        }
        registry.follow(ours.keySet(), name -> start(requireNonNull(ours.get(name))), Fleet::logGone);
        isListed = true;
    }

    private DatabaseRunner start(NamedDatabase database) {
        Delivery delivery =
                requireNonNullElseGet(departed.remove(database.name()), () -> new Delivery(database, scope));
        return new DatabaseRunner(database, delivery, scope, sources.apply(database), ready::add, this::fail);
    }

    private static void logGone(DatabaseRunner runner) {
        if (!runner.database.isRemoved()) {
            LOG.info(
                    "Releasing {}, which is gone. Its rows are not reported as deleted, and its store stays.",
                    runner.database.file());
        }
    }

    /** Whether it is known which databases there are. */
    boolean isListed() {
        return isListed;
    }

    void listingFailed() {
        isListed = false;
    }

    /** Gives the databases that have work a turn each, waiting for the first if need be. */
    Batch poll(long waitNanos, int maxRecords) throws InterruptedException {
        Throwable cause = failure;
        if (cause != null) {
            throw new ConnectException(
                    cause instanceof RowtailException ? cause.getMessage() : cause.toString(), cause);
        }
        Batch batch = new Batch(maxRecords);
        DatabaseRunner next = ready.poll(waitNanos, TimeUnit.NANOSECONDS);
        long start = System.nanoTime();
        while (next != null) {
            next.poll(batch);
            next = batch.room() > 0 && System.nanoTime() - start < MAX_ROUND_NANOS ? ready.poll() : null;
        }
        return batch;
    }

    /** Makes the next poll fail the task. The records that precede the failure still go out. */
    void fail(Throwable cause) {
        failure = cause;
    }

    /** @param released runs once every database has been taken over by another task, or let go */
    synchronized void stop(boolean inOutage, Runnable released) {
        closed = true;
        List<DatabaseRunner> all = List.copyOf(runners());
        AtomicInteger left = new AtomicInteger(all.size() + 1);
        Runnable oneLess = () -> {
            if (left.decrementAndGet() == 0) {
                released.run();
            }
        };
        all.forEach(runner -> runner.stop(inOutage, oneLess));
        oneLess.run();
    }

    /** By name alone, so that tasks agree without talking, and files come and go without moving others. */
    private boolean isOurs(NamedDatabase database) {
        CRC32 hash = new CRC32();
        hash.update(database.name().getBytes(UTF_8));
        return hash.getValue() % scope.config().taskCount() == scope.config().taskId();
    }
}
