package io.rowtail.connect.task;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rowtail.Scheduler;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Streams that outlive their task. A distributed worker stops its tasks seconds after it loses Kafka, and starts new
 * ones only when Kafka is back. Meanwhile these go on journalling, so that the commits still arrive one by one.
 *
 * <p>One is closed when a task wants its store, when the store is removed, or when its time is up. A task in
 * another worker asks by leaving a file in the store.
 */
final class DetachedStreams {
    private static final Logger LOG = LoggerFactory.getLogger(DetachedStreams.class);
    private static final long CHECK_MILLIS = 500;

    private record Detached(Runnable close, long deadlineNanos) {}

    private final Scheduler scheduler;
    private final Map<Path, Detached> byStore = new HashMap<>();
    private boolean checking;

    DetachedStreams(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    synchronized void keep(Path store, Runnable close, Duration limit) {
        byStore.put(store, new Detached(close, scheduler.nanoTime() + limit.toNanos()));
        if (!checking) {
            checkLater();
        }
    }

    /** Frees the store, if one of these holds it. */
    synchronized void release(Path store) {
        Detached stream = byStore.remove(store);
        if (stream != null) {
            try {
                stream.close.run();
            } catch (RuntimeException e) {
                // It has let go all the same, and the others still have to.
                LOG.warn("Could not close the store {} cleanly", store, e);
            }
        }
        if (request(store).isFile() && request(store).length() == 0) { // Anything else is not a request.
            request(store).delete();
        }
    }

    /** Asks whoever holds the store to free it, which only a detached stream does. */
    static void askFor(Path store) {
        try {
            request(store).createNewFile();
        } catch (IOException e) {
            LOG.debug("Could not ask for the store {}", store, e);
        }
    }

    private synchronized void check() {
        checking = false;
        for (Map.Entry<Path, Detached> entry : Map.copyOf(byStore).entrySet()) {
            Path store = entry.getKey();
            if (request(store).exists()
                    || !store.toFile().exists()
                    || scheduler.nanoTime() - entry.getValue().deadlineNanos > 0) {
                LOG.info("Letting go of the store {}, whose task has stopped", store);
                release(store);
            }
        }
        if (!byStore.isEmpty()) {
            checkLater();
        }
    }

    private void checkLater() {
        checking = true;
        scheduler.schedule(MILLISECONDS.toNanos(CHECK_MILLIS), this::check);
    }

    private static File request(Path store) {
        return store.resolve("wanted").toFile();
    }
}
