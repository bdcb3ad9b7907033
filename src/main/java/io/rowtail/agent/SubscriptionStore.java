package io.rowtail.agent;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.SubscriptionSettings;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.support.Backoff;
import io.rowtail.support.LastProblem;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Keeps one subscription recorded within the agent's limits, and tries again after a failure. For one thread at a time. */
final class SubscriptionStore {

    private static final System.Logger LOG = System.getLogger(SubscriptionStore.class.getName());

    /** Where its registration lies beside, and where a store is that it has not to share. */
    final Path directory;

    final Subscriber subscriber;
    private final String label;
    private final AgentOptions.Limits limits;
    private final Backoff backoff = new Backoff(1000, 10_000);
    private final LastProblem problem = new LastProblem();

    /** @param label what to call it in the log */
    SubscriptionStore(Subscriber subscriber, Path directory, String label, AgentOptions.Limits limits) {
        this.subscriber = subscriber;
        this.directory = directory;
        this.label = label;
        this.limits = limits;
    }

    @Nullable
    String problem() {
        return problem.get().orElse(null);
    }

    /** @param mustExist whether a missing store is a loss, as a consumer without a position could not tell */
    ChangeStream read(Path database, SubscriptionSettings settings, StreamOptions options, boolean mustExist) {
        if (mustExist && options.start().afresh() != Afresh.ALWAYS) {
            checkExists();
        }
        ChangeStream stream = subscriber.read(database, storage(settings).removed(settings.removed), options);
        recovered();
        return stream;
    }

    private void checkExists() {
        if (!subscriber.hasStore(directory)) {
            throw new StoreLostException("of the " + label, "is missing from " + directory.getParent());
        }
    }

    private StoreOptions storage(SubscriptionSettings settings) {
        return new StoreOptions(
                directory,
                Math.min(settings.journalMaxBytes, limits.journalBytes()),
                Math.max(settings.diskReserveBytes, limits.diskReserveBytes()),
                settings.keepOpen && limits.allowsKeepOpen(),
                warning -> LOG.log(Level.WARNING, () -> label + ": " + warning));
    }

    private void recovered() {
        problem.clear();
        backoff.reset();
    }

    /** Records with no reader, unless it has failed a moment ago. */
    void resume(Path database, SubscriptionSettings settings) {
        if (subscriber.isAtWork() || !backoff.isOver()) {
            return;
        }
        try {
            checkExists();
            subscriber.record(database, storage(settings));
            recovered();
        } catch (RowtailException e) {
            backoff.grow();
            stopBecause(String.valueOf(e.getMessage()));
        }
    }

    void stopBecause(String reason) {
        if (problem.set(reason)) {
            LOG.log(Level.WARNING, () -> "Not recording %s: %s".formatted(label, reason));
        }
        close();
    }

    void close() {
        try {
            subscriber.close();
        } catch (RowtailException e) {
            LOG.log(Level.WARNING, () -> "Could not close %s cleanly: %s".formatted(label, e.getMessage()));
        }
    }

    /** The registration goes last, so that a store that is half deleted is found lost, and can be dropped again. */
    void delete() {
        close();
        subscriber.drop(directory);
        try {
            Files.deleteIfExists(Registration.beside(directory));
        } catch (IOException e) {
            throw Store.failure(directory, e);
        }
    }
}
