package io.rowtail.agent;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Status;
import io.rowtail.capture.engine.Backlog;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.inspection.PresenceMark;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one subscription recorded within the agent's limits, tries again after a failure, and tells how far it has been
 * delivered. For one thread at a time.
 */
final class SubscriptionRecording {
    private static final System.Logger LOG = System.getLogger(SubscriptionRecording.class.getName());

    final Registration registration;
    final Subscriber subscriber;
    final DeliveryClock clock = new DeliveryClock();

    /** Where its registration lies beside, and where a store is that it has not to share. */
    private final Path directory;

    private final ServedDatabases databases;
    private final AgentOptions.Limits limits;
    private final FailurePolicy policy;
    private boolean isSaved;

    /** @param isSaved false for one that has yet to be opened for the first time */
    SubscriptionRecording(
            Registration registration,
            Subscriber subscriber,
            Path directory,
            ServedDatabases databases,
            AgentOptions.Limits limits,
            boolean isSaved) {
        this.registration = registration;
        this.subscriber = subscriber;
        this.directory = directory;
        this.databases = databases;
        this.limits = limits;
        this.isSaved = isSaved;
        policy = new FailurePolicy("the " + registration.key(), 10_000, System::nanoTime);
    }

    void save() {
        registration.write(directory);
        isSaved = true;
    }

    /** The file that a stream with these settings reads, which is marked if they ask for that. */
    Path locate(StreamOptions settings) {
        Path database = settings.removed
                ? presence()
                        .filter(PresenceMark::showsRemoval)
                        .orElseThrow(() -> ApiError.RETRY.because("The database is not known to have been removed."))
                        .database()
                : databases.file(registration.database);
        if (settings.noticesRemoval) {
            presence().ifPresent(PresenceMark::set);
        }
        return database;
    }

    ChangeStream read(Path database, StreamOptions options) {
        StreamOptions.Start start = options.start();
        // A consumer without a position could not tell that the store is a new one.
        boolean mustExist = start.position() != null || (isSaved && !start.callerKeepsPosition());
        if (mustExist && start.afresh() != Afresh.ALWAYS) {
            checkExists();
        }
        ChangeStream stream = subscriber.read(database, storage(options, options.removed), options);
        policy.recovered();
        return stream;
    }

    private void checkExists() {
        if (!subscriber.hasStore(directory)) {
            throw new StoreLostException("of the " + registration.key(), "is missing from " + directory.getParent());
        }
    }

    private StoreOptions storage(StreamOptions settings, boolean isRemoved) {
        return new StoreOptions(
                directory,
                Math.min(settings.journalMaxBytes, limits.journalBytes()),
                Math.max(settings.diskReserveBytes, limits.diskReserveBytes()),
                settings.keepOpen && limits.allowsKeepOpen(),
                warning -> LOG.log(Level.WARNING, () -> registration.key() + ": " + warning),
                isRemoved);
    }

    /** Whether it is not recorded, or its database is no longer served. */
    boolean needsResuming() {
        return !subscriber.isAtWork() || databases.find(registration.database).isEmpty();
    }

    /** Records with no reader, unless it is paused or has failed a moment ago. */
    void resume() {
        Optional<Path> database = databases.find(registration.database);
        if (database.isEmpty()) {
            policy.note(new RetriableException(absence()));
            close();
        } else if (!registration.paused && !subscriber.isAtWork() && policy.allowsOpening()) {
            try {
                checkExists();
                subscriber.record(database.get(), storage(registration.settings, false));
                policy.recovered();
            } catch (RowtailException e) {
                policy.note(e);
                close();
            }
        }
    }

    String absence() {
        return "The database %s is gone, or the agent was not started with it. Put it back, or drop the subscription."
                .formatted(registration.database);
    }

    @Nullable
    Position acknowledged() {
        return subscriber.backlog().map(Backlog::acknowledged).orElse(null);
    }

    /** Tells the clock what has been recorded and released. */
    void observe() {
        subscriber.backlog().ifPresent(clock::observe);
    }

    void advanceClock() {
        Backlog backlog = subscriber.backlog().orElse(null);
        long now = System.currentTimeMillis();
        if (backlog != null && subscriber.status().map(Status::state).equals(Optional.of(Status.State.FOLLOWING))) {
            clock.observe(backlog);
            clock.advance(backlog, now, () -> {
                subscriber.mark();
                return subscriber.backlog().orElse(backlog).head();
            });
        } else if (!registration.paused) {
            clock.interrupt(now);
        }
    }

    Messages.SubscriptionStatus status() {
        observe();
        return new Messages.SubscriptionStatus(
                registration.name,
                registration.database,
                subscriber.status().orElse(null),
                registration.paused
                        ? "It is paused until it is next opened."
                        : policy.problem().orElse(null),
                acknowledged(),
                Objects.toString(clock.deliveredUntil(), null),
                clock.lagMillis(System.currentTimeMillis()),
                registration.settings.feeds,
                registration.settings.memo);
    }

    void close() {
        try {
            subscriber.close();
        } catch (RowtailException e) {
            LOG.log(
                    Level.WARNING,
                    () -> "Could not close %s cleanly: %s".formatted(registration.key(), e.getMessage()));
        }
    }

    /** The registration goes last, so that a store that is half deleted is found lost, and can be dropped again. */
    void delete() {
        subscriber.drop(directory);
        try {
            Files.deleteIfExists(Registration.beside(directory));
        } catch (IOException e) {
            throw Store.failure(directory, e);
        }
        presence().filter(mark -> registration.settings.noticesRemoval).ifPresent(PresenceMark::clear);
    }

    private Optional<PresenceMark> presence() {
        return databases.presence(registration.database, registration.name);
    }
}
