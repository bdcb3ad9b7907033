package io.rowtail.connect.task;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rowtail.RowtailException;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.DatabaseMarks;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.support.Scheduler;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The databases of tasks that have stopped. They go on being recorded for the next task, for at most {@code
 * outage.follow.ms}.
 *
 * <p>A task is not told why it is stopped. So a database is kept on a short lease, which its connector renews for as long as
 * it runs. A worker that loses Kafka stops its connectors too, and then no lease is needed. Other workers act through the
 * {@link DatabaseMarks#kept} file: a connector touches it, and a task that wants the store deletes it.
 */
final class KeptRecordings {
    private static final Logger LOG = LoggerFactory.getLogger(KeptRecordings.class);
    private static final long CHECK_NANOS = MILLISECONDS.toNanos(500);
    private static final long LEASE_NANOS = SECONDS.toNanos(45);

    /** The process's, since recordings outlive their tasks, and their POSIX locks belong to the process. */
    static final KeptRecordings WORKER = new KeptRecordings(Scheduler.onThreads("rowtail-kept", 1));

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(WORKER::shutDown, "rowtail-shutdown"));
    }

    private record Key(String connector, Path file) {
        Key(ConnectorConfig config, NamedDatabase database) {
            this(config.connectorName(), database.file());
        }
    }

    private static final class Lease {
        final Subscriber subscriber;
        final Runnable released;

        @Nullable
        File mark;

        long markedAtMillis;
        long recordUntilNanos;
        long endsAtNanos;

        Lease(Subscriber subscriber, Runnable released) {
            this.subscriber = subscriber;
            this.released = released;
        }
    }

    private final Scheduler scheduler;
    private final Map<Key, Lease> leases = new HashMap<>();
    private boolean checking;
    private boolean isShutDown;

    KeptRecordings(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** @param released runs once the database is taken over or let go */
    synchronized void keep(
            ConnectorConfig config,
            NamedDatabase database,
            Subscriber subscriber,
            boolean inOutage,
            Runnable released) {
        Key key = new Key(config, database);
        release(key);
        long limitNanos = MILLISECONDS.toNanos(config.getInt(Settings.OUTAGE_FOLLOW));
        Lease lease = new Lease(subscriber, released);
        lease.recordUntilNanos = scheduler.nanoTime() + limitNanos;
        lease.endsAtNanos = scheduler.nanoTime() + Math.max(LEASE_NANOS, inOutage ? limitNanos : 0);
        leases.put(key, lease);
        if (isShutDown) {
            release(key);
            return;
        }
        DatabaseMarks.of(config, database).ifPresent(marks -> mark(lease, marks));
        // Without the mark, no other worker could get the store.
        if (limitNanos == 0 || (lease.mark == null && database.file().toFile().exists())) {
            stopRecording(key, lease);
        }
        if (!checking) {
            checkLater();
        }
    }

    private static void mark(Lease lease, DatabaseMarks marks) {
        try {
            marks.keep();
            lease.markedAtMillis = marks.kept().lastModified();
            lease.mark = marks.kept();
        } catch (IOException | RowtailException e) {
            LOG.debug("Could not write {}", marks.kept(), e);
        }
    }

    /** Hands over the subscriber if this worker has it, and otherwise asks the one that does to let go. */
    synchronized Optional<Subscriber> take(ConnectorConfig config, NamedDatabase database) {
        Optional<Lease> lease = Optional.ofNullable(leases.remove(new Key(config, database)));
        DatabaseMarks.of(config, database).ifPresent(marks -> marks.kept().delete());
        lease.ifPresent(taken -> taken.released.run());
        return lease.map(taken -> taken.subscriber);
    }

    synchronized void renew(ConnectorConfig config, NamedDatabase database) {
        Optional.ofNullable(leases.get(new Key(config, database))).ifPresent(this::renew);
        DatabaseMarks.of(config, database).ifPresent(marks -> marks.kept().setLastModified(System.currentTimeMillis()));
    }

    private void renew(Lease lease) {
        long now = scheduler.nanoTime();
        lease.endsAtNanos = now + Math.max(LEASE_NANOS, lease.endsAtNanos - now);
    }

    private synchronized void check() {
        checking = false;
        long now = scheduler.nanoTime();
        Map.copyOf(leases).forEach((key, lease) -> {
            long markedAtMillis = lease.mark == null ? lease.markedAtMillis : lease.mark.lastModified();
            if (markedAtMillis != lease.markedAtMillis) {
                lease.markedAtMillis = markedAtMillis;
                renew(lease);
            }
            if ((lease.mark != null && markedAtMillis == 0) || now - lease.endsAtNanos > 0) {
                release(key);
            } else if (now - lease.recordUntilNanos > 0) {
                stopRecording(key, lease);
            }
        });
        if (!leases.isEmpty()) {
            checkLater();
        }
    }

    private void checkLater() {
        checking = true;
        scheduler.schedule(CHECK_NANOS, this::check);
    }

    /** The worker stops its tasks in a hook of its own, which may run before this one or after. */
    private synchronized void shutDown() {
        isShutDown = true;
        releaseAll();
    }

    synchronized void releaseAll() {
        List.copyOf(leases.keySet()).forEach(this::release);
    }

    private void release(Key key) {
        Lease lease = leases.remove(key);
        if (lease != null) {
            // While the store is still locked, as the next worker makes the same file.
            if (lease.mark != null) {
                lease.mark.delete();
            }
            stopRecording(key, lease);
            lease.released.run();
        }
    }

    private static void stopRecording(Key key, Lease lease) {
        try (Subscriber subscriber = lease.subscriber) {
            if (subscriber.isAtWork()) {
                LOG.info("Letting go of {}, whose task has stopped", key.file);
            }
        } catch (RuntimeException e) {
            // It has let go all the same, and the others still have to.
            LOG.warn("Could not close {} cleanly", key.file, e);
        }
    }
}
