package io.rowtail.agent;

import io.rowtail.Backoff;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.SubscriptionSettings;
import io.rowtail.capture.Engine;
import io.rowtail.capture.StoreOptions;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.StreamOptions.Afresh;
import io.rowtail.capture.WalRecording;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps one subscription's store recorded, and tries again after a failure. For one thread at a time. */
final class SubscriptionStore {
    static final StreamOptions.Start WHERE_ACKNOWLEDGED = new StreamOptions.Start(false, null, Afresh.NEVER);
    private static final System.Logger LOG = System.getLogger(SubscriptionStore.class.getName());

    final Path directory;
    private final String label;
    private final AgentOptions.Limits limits;
    private final Backoff backoff = new Backoff(1000, 10_000);
    private long retryAtNanos = System.nanoTime();
    private @Nullable WalRecording recording;
    private @Nullable String problem;

    /** @param label what to call it in the log */
    SubscriptionStore(Path directory, String label, AgentOptions.Limits limits) {
        this.directory = directory;
        this.label = label;
        this.limits = limits;
    }

    /** Null unless it is at work. */
    @Nullable
    WalRecording recording() {
        return recording != null && recording.isAtWork() ? recording : null;
    }

    @Nullable
    String problem() {
        return problem;
    }

    /**
     * The recording for a reader that starts there, which is the running one if possible.
     *
     * @param mustExist whether a missing store is a loss, as a consumer without a position could not tell
     */
    WalRecording open(Path database, SubscriptionSettings settings, StreamOptions.Start start, boolean mustExist) {
        StoreOptions storage = new StoreOptions(
                directory,
                Math.min(settings.journalMaxBytes, limits.journalBytes()),
                Math.max(settings.diskReserveBytes, limits.diskReserveBytes()),
                settings.keepOpen && limits.allowsKeepOpen(),
                warning -> LOG.log(Level.WARNING, () -> label + ": " + warning));
        if (recording == null || !recording.canServe(database, start, storage)) {
            close();
            if (mustExist && start.afresh() != Afresh.ALWAYS && !Store.isIn(directory)) {
                throw new StoreLostException(directory.toString(), "is missing");
            }
            recording = WalRecording.open(database, start, storage, Engine.SHARED);
        }
        problem = null;
        backoff.reset();
        return recording;
    }

    /** Records with no reader, unless it has failed a moment ago. */
    void resume(Path database, SubscriptionSettings settings) {
        if (recording() != null || System.nanoTime() - retryAtNanos < 0) {
            return;
        }
        try {
            open(database, settings, WHERE_ACKNOWLEDGED, true).start();
        } catch (RowtailException e) {
            backoff.grow();
            retryAtNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(backoff.millis());
            stopBecause(String.valueOf(e.getMessage()));
        }
    }

    void stopBecause(String reason) {
        if (!Objects.equals(reason, problem)) {
            LOG.log(Level.WARNING, () -> "Not recording %s: %s".formatted(label, reason));
        }
        problem = reason;
        close();
    }

    void close() {
        try (WalRecording unused = recording) {
            recording = null;
        } catch (RowtailException e) {
            LOG.log(Level.WARNING, () -> "Could not close %s cleanly: %s".formatted(label, e.getMessage()));
        }
    }

    /** The registration goes last, so that a store that is half deleted is found lost, and can be dropped again. */
    void delete() {
        close();
        try {
            if (Files.exists(directory)) {
                // A folder in it could be another store.
                try (Stream<Path> files = Files.list(directory)) {
                    for (Path file : files.filter(Files::isRegularFile).toList()) {
                        Files.delete(file);
                    }
                }
                boolean unusedIfNotEmpty = directory.toFile().delete();
            }
            Files.deleteIfExists(Registration.beside(directory));
        } catch (IOException e) {
            throw Store.failure(directory, e);
        }
    }
}
