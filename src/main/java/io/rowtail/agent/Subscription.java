package io.rowtail.agent;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.CompactReader.Page;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.agent.protocol.ShadowName;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.engine.Backlog;
import io.rowtail.capture.engine.EndedStreams;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.capture.stream.StreamOptions.Start;
import io.rowtail.contract.Contract;
import io.rowtail.selection.Selection;
import io.rowtail.selection.TriedSettings;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A named cursor on one database, and whoever reads it. Thread-safe. Nothing here waits for the network, so a slow
 * consumer never holds the lock.
 *
 * <p>A request that names its {@code reader} belongs to one opening, and is refused once that is over. A request that
 * names none opens the stream as needed, and is refused if a named consumer has the subscription.
 */
final class Subscription {
    private static final long ABANDONED_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final Registration registration;
    private final SubscriptionRecording recording;
    private final ServedDatabases databases;
    private final ConsumerHiding hiding;
    private final Contract temporaryContract = Contract.inMemory();
    private final AtomicReference<CompletableFuture<Void>> news = new AtomicReference<>(new CompletableFuture<>());
    private @Nullable SubscriptionReader reader;
    private @Nullable ImposedHiding readersHiding;
    private long latestRequest;
    private long usedAtNanos = System.nanoTime();
    private boolean isOver;

    Subscription(SubscriptionRecording recording, ServedDatabases databases, ConsumerHiding hiding) {
        this.recording = recording;
        this.databases = databases;
        this.hiding = hiding;
        registration = recording.registration;
    }

    /** @param startMillis when the consumer started */
    synchronized Messages.Opened open(Messages.Open request, long startMillis) {
        checkNotOver();
        if (registration.fences(request.consumer(), startMillis)) {
            throw ApiError.FENCED.because(
                    "Another consumer has taken the subscription %s over. Give each consumer a name of its own; a connector's is the connector's name."
                            .formatted(registration.name));
        }
        boolean isReturning = request.consumer() != null && request.consumer().equals(registration.consumer);
        boolean isRemoved = request.settings() != null && request.settings().removed;
        if (isReturning && !isRemoved && !databases.has(registration.database)) {
            // As a local stream does, one that has begun waits for its file.
            throw ApiError.RETRY.because(recording.absence());
        }
        StreamOptions settings = request.settings() == null
                ? registration.settings
                : request.settings().replacing(registration.settings);
        if (request.consumer() == null) {
            checkNewNames(settings);
        }
        boolean keepsPosition = request.keepsPosition() || request.position() != null;
        Afresh afresh = registration.resetRequested && request.position() == null
                ? Afresh.ALWAYS
                : requireNonNullElse(request.afresh(), Afresh.NEVER);
        SubscriptionReader opened =
                read(settings, settings.snapshot, new Start(keepsPosition, request.position(), afresh));
        registration.settings = settings;
        registration.passTo(request.consumer(), startMillis);
        registration.resetRequested = false;
        registration.paused = false;
        recording.save();

        return new Messages.Opened(opened.id, opened.stream.notes(), opened.told());
    }

    /** A misspelt exclusion would hide nothing. Rowtail's own clients ask beforehand, about all of their databases. */
    private void checkNewNames(StreamOptions settings) {
        Map<String, String> changed =
                TriedSettings.of(registration.settings.selection).untried(settings.selection);
        if (!changed.isEmpty()) {
            hiding.of(registration.name)
                    .checkNames(settings.selection, changed, databases.schema(registration.database));
        }
    }

    private SubscriptionReader read(StreamOptions settings, Snapshot snapshot, Start start) {
        Path database = recording.locate(settings);
        ImposedHiding imposed = hiding.of(registration.name);
        Selection selection = imposed.under(settings.selection, contract(imposed, settings));
        closeReader();

        usedAtNanos = System.nanoTime();
        readersHiding = imposed;
        ChangeStream stream = recording.read(
                database, settings.under(selection).from(start, this::wake).withSnapshot(snapshot));
        reader = new SubscriptionReader(stream, recording.acknowledged());
        return reader;
    }

    synchronized String spellings() {
        return recording.subscriber.spellings();
    }

    private Contract contract(ImposedHiding imposed, StreamOptions settings) {
        String owner = ShadowName.owner(registration.name);
        if (!owner.equals(registration.name)) {
            return imposed.contract(owner).draft();
        }
        return settings.temporary ? temporaryContract : imposed.contract(owner);
    }

    /**
     * Begins a request for the changes after a position, and ends the wait of any earlier one.
     *
     * @return the request's number
     */
    synchronized long seek(@Nullable String readerId, @Nullable Position from) {
        closeReaderIfOutdated();
        if (readerId != null) {
            if (!reader(readerId).hasSent(from)) {
                throw ApiError.RETRY.because("An answer of the agent has gone astray.");
            }
        } else {
            checkIsOpenToAll();
            usedAtNanos = System.nanoTime();
            if (from == null) {
                SubscriptionReader open = reader(null);
                if (!open.isAt(recording.acknowledged())) {
                    reopen(Start.WHERE_ACKNOWLEDGED);
                }
            } else {
                (reader != null && reader.isAt(from) ? reader : reopen(new Start(true, from, Afresh.NEVER)))
                        .stream.acknowledge(from);
            }
        }
        wake();
        return ++latestRequest;
    }

    private SubscriptionReader reopen(Start start) {
        Snapshot asked = registration.settings.snapshot;
        return read(registration.settings, asked == Snapshot.ALWAYS ? Snapshot.INITIAL : asked, start);
    }

    /** Completes when {@link #next} may have something. Get it before calling that. */
    CompletableFuture<Void> news() {
        return news.updateAndGet(known -> known.isDone() ? new CompletableFuture<>() : known);
    }

    private void wake() {
        Objects.requireNonNull(news.get()).complete(null);
    }

    synchronized Page next(long request, int maxEvents, int maxBytes) {
        checkNotOver();
        closeReaderIfOutdated();
        if (request != latestRequest || reader == null) {
            throw ApiError.RETRY.because("Another request has taken this one's place.");
        }
        try {
            return reader.next(maxEvents, maxBytes);
        } catch (RuntimeException | Error e) {
            closeReader(); // It may have passed events that have not left.
            throw e;
        }
    }

    synchronized <T> T withStream(@Nullable String readerId, Function<ChangeStream, T> work) {
        return work.apply(reader(readerId).stream);
    }

    synchronized void acknowledge(@Nullable String readerId, Messages.Acknowledgement done) {
        if (readerId == null && done.position() == null) {
            throw ApiError.BAD_REQUEST.because("Give the position of a change, as {\"position\": \"...\"}.");
        }
        ChangeStream stream = reader(readerId).stream;
        Backlog backlog = recording.subscriber.backlog().orElse(null);
        if (done.position() != null) {
            if (readerId == null
                    && backlog != null
                    && (!done.position().store().equals(backlog.store())
                            || done.position().transaction() > backlog.head())) {
                throw ApiError.REFUSED.because("That position is not one of this subscription.");
            }
            stream.acknowledge(done.position());
        }
        if (done.skipTo() != null) {
            stream.skipTo(done.skipTo());
        }
    }

    synchronized void close(@Nullable String readerId, Messages.Acknowledgement done) {
        acknowledge(readerId, done);
        closeReader();
    }

    private SubscriptionReader reader(@Nullable String id) {
        closeReaderIfOutdated();
        usedAtNanos = System.nanoTime();
        if (id == null) {
            checkIsOpenToAll();
            return reader != null ? reader : reopen(Start.WHERE_ACKNOWLEDGED);
        }
        if (reader == null || !reader.id.equals(id)) {
            throw ApiError.RETRY.because("The agent has restarted, or the subscription has been opened again.");
        }
        return reader;
    }

    private void checkIsOpenToAll() {
        checkNotOver();
        if (registration.consumer != null) {
            throw ApiError.FENCED.because(
                    "The subscription %s has a consumer, who would miss what you read. Make one of your own."
                            .formatted(registration.name));
        }
    }

    private void checkNotOver() {
        if (isOver) {
            throw ApiError.RETRY.because("The agent is stopping, or the subscription has just been dropped.");
        }
    }

    synchronized void requestReset() {
        checkNotOver();
        registration.resetRequested = true;
        recording.save();
    }

    synchronized void pause(@Nullable String consumer) {
        checkNotOver();
        if (Objects.equals(consumer, registration.consumer)) {
            registration.paused = true;
            recording.save();
            closeReader();
            recording.subscriber.pause();
        }
    }

    /** Call it about once a second. */
    synchronized void tend() {
        if (isOver) {
            return;
        }
        closeReaderIfOutdated();
        boolean isRead = reader != null && System.nanoTime() - usedAtNanos < ABANDONED_NANOS;
        if (!isRead && recording.needsResuming()) {
            closeReader();
            recording.resume();
        } else if (recording.subscriber.isAtWork() && reader != null && reader.hasNews()) {
            wake();
        }
        recording.advanceClock();
    }

    /** Whether it is temporary, and its consumer has stayed away. */
    synchronized boolean isAbandoned() {
        return registration.settings.temporary && System.nanoTime() - usedAtNanos > ABANDONED_NANOS;
    }

    /** Has {@code deliveredUntil} move on even if the database is idle. */
    synchronized void refreshClock() {
        recording.clock.want();
    }

    synchronized Messages.SubscriptionStatus status() {
        return recording.status();
    }

    private void closeReaderIfOutdated() {
        if (reader != null
                && (recording.subscriber.hasMoved()
                        || !hiding.of(registration.name).equals(readersHiding))) {
            closeReader();
        }
    }

    private void closeReader() {
        recording.observe();
        SubscriptionReader former = reader;
        reader = null;
        latestRequest++;
        wake();
        if (former != null) {
            former.stream.close();
        }
    }

    /** Lets go of the database and the store for good. */
    synchronized void end(boolean deleteStore) {
        isOver = true;
        try {
            closeReader();
        } finally {
            recording.close();
            if (deleteStore) {
                recording.delete();
            }
        }
    }

    /** Ends it and deletes it, but remembers a stream that has delivered its database's removal. */
    synchronized void drop(EndedStreams ended) {
        if (registration.settings.removed && recording.subscriber.isAtWork()) {
            ended.add(recording.subscriber);
        }
        end(true);
    }
}
