package io.rowtail.connect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sources that outlive their task. A distributed worker stops its tasks seconds after it loses Kafka, and starts new
 * ones only when Kafka is back. Meanwhile these go on journalling, so that the commits still arrive one by one.
 *
 * <p>An orphan is closed when a task wants its store, when the store is removed, or when its time is up. A task in
 * another worker asks by leaving a file in the store.
 */
final class Orphans {
    private static final Logger LOG = LoggerFactory.getLogger(Orphans.class);
    private static final long CHECK_MILLIS = 500;

    private record Orphan(Runnable close, long deadlineNanos) {}

    private static final Map<Path, Orphan> BY_STORE = new HashMap<>();
    private static boolean checking;

    private Orphans() {}

    static synchronized void keep(Path store, Runnable close, Duration limit) {
        BY_STORE.put(store, new Orphan(close, System.nanoTime() + limit.toNanos()));
        if (!checking) {
            checkLater();
        }
    }

    /** Frees the store, if an orphan in this JVM holds it. */
    static synchronized void release(Path store) {
        Orphan orphan = BY_STORE.remove(store);
        if (orphan != null) {
            try {
                orphan.close.run();
            } catch (RuntimeException e) {
                // It has let go all the same, and the other orphans still have to.
                LOG.warn("Could not close the store {} cleanly", store, e);
            }
        }
        request(store).delete();
    }

    /** Asks whoever holds the store to free it, which only an orphan does. */
    static void askFor(Path store) {
        try {
            request(store).createNewFile();
        } catch (IOException e) {
            LOG.debug("Could not ask for the store {}", store, e);
        }
    }

    private static synchronized void check() {
        checking = false;
        for (Map.Entry<Path, Orphan> entry : Map.copyOf(BY_STORE).entrySet()) {
            Path store = entry.getKey();
            if (request(store).exists()
                    || !store.toFile().exists()
                    || System.nanoTime() - entry.getValue().deadlineNanos > 0) {
                LOG.info("Letting go of the store {}, whose task has stopped", store);
                release(store);
            }
        }
        if (!BY_STORE.isEmpty()) {
            checkLater();
        }
    }

    private static void checkLater() {
        checking = true;
        CompletableFuture.delayedExecutor(CHECK_MILLIS, MILLISECONDS).execute(Orphans::check);
    }

    private static File request(Path store) {
        return store.resolve("wanted").toFile();
    }
}
