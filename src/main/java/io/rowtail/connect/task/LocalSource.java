package io.rowtail.connect.task;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.capture.Status;
import io.rowtail.capture.engine.EndedStreams;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.DatabaseMarks;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.selection.Selection;
import io.rowtail.store.Position;
import io.rowtail.threephase.stream.ThreePhaseStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A database on the worker's host, captured as {@code capture.mode} says. */
final class LocalSource implements StreamSource {
    private static final Logger LOG = LoggerFactory.getLogger(LocalSource.class);
    /** Only where there is no other database to delay. */
    private static final Duration LONE_LOCK_WAIT = Duration.ofMillis(50);

    private final NamedDatabase database;
    private final ConnectorConfig config;
    private final Selection selection;
    private final Engine engine;
    private final KeptRecordings kept;
    /** Null outside a fleet. */
    private final @Nullable EndedStreams ended;

    private volatile @Nullable Subscriber subscriber;

    LocalSource(NamedDatabase database, TaskScope scope, Engine engine, KeptRecordings kept) {
        this.database = database;
        this.engine = engine;
        this.kept = kept;
        config = scope.config();
        ended = config.local().fleetContracts().map(EndedStreams::new).orElse(null);
        selection = scope.records().selection();
    }

    @Override
    public ChangeStream open(StreamOptions asked) {
        takeOver();
        Position offset = asked.start().position();
        Position stored = ended == null ? offset : ended.unlessEnded(offset);
        if (database.isRemoved() && !config.local().presence(database).showsRemoval()) {
            throw new RetriableException("The database is not known to have been removed.");
        }
        if (config.databases().deletesRemoved()) {
            config.local().presence(database).set();
        }
        DatabaseMarks marks = new DatabaseMarks(config.local().store(database));
        Afresh afresh = stored == null && marks.isResetRequested()
                ? Afresh.ALWAYS
                : asked.start().afresh();
        StreamOptions options =
                asked.under(selection).from(new StreamOptions.Start(true, stored, afresh), asked.wakeUp());
        ChangeStream stream = config.isThreePhase() ? threePhase(options) : wal(options);
        try {
            marks.clearReset();
        } catch (IOException e) {
            try (stream) {
                throw new RowtailException(
                        "Cannot write beside %s: %s. Put that right; nothing is lost.".formatted(marks.store(), e), e);
            }
        }
        try {
            marks.noteUsed(config);
        } catch (IOException | RowtailException e) {
            LOG.warn(
                    "Could not note the settings beside {}, so their names will be checked again: {}",
                    marks.store(),
                    e.toString());
        }
        return stream;
    }

    private Subscriber takeOver() {
        Subscriber taken = subscriber;
        if (taken == null) {
            taken = kept.take(config, database).orElseGet(() -> new Subscriber(engine));
            subscriber = taken;
        }
        return taken;
    }

    /** There is no recording, as the database itself keeps the changes. */
    private ChangeStream threePhase(StreamOptions options) {
        close();
        Duration lockWait = config.isFleet() ? Duration.ZERO : LONE_LOCK_WAIT;
        return ThreePhaseStream.open(database.file(), config.connectorName(), options, lockWait, engine.timer());
    }

    private ChangeStream wal(StreamOptions options) {
        String name = database.name();
        StoreOptions storage = new StoreOptions(
                config.local().store(database),
                config.getLong(Settings.JOURNAL_MAX_BYTES),
                config.getLong(Settings.DISK_RESERVE_BYTES),
                config.getBoolean(Settings.KEEP_OPEN),
                warning -> LOG.warn("{}: {}", name, warning),
                database.isRemoved());
        return takeOver().read(database.file(), storage, options);
    }

    @Override
    public Optional<Status> recording() {
        return Optional.ofNullable(subscriber).flatMap(Subscriber::status);
    }

    /** A task may stop before it has opened anything, and what was kept for it must then stay kept. */
    @Override
    public void handOver(boolean inOutage, Runnable released) {
        kept.keep(config, database, takeOver(), inOutage, released);
    }

    @Override
    public void forget() {
        Path store = config.local().store(database);
        Objects.requireNonNull(ended).add(takeOver());
        takeOver().drop(store);
        try {
            new DatabaseMarks(store).clear();
        } catch (IOException e) {
            throw new RowtailException("Cannot delete beside %s: %s. Put that right.".formatted(store, e), e);
        }
        config.local().presence(database).clear();
    }

    @Override
    public void close() {
        Optional.ofNullable(subscriber).ifPresent(Subscriber::close);
    }
}
