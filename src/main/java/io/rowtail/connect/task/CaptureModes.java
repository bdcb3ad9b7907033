package io.rowtail.connect.task;

import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.ChangeFilter;
import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Engine;
import io.rowtail.capture.StoreOptions;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.WalStream;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.selection.Selection;
import io.rowtail.store.Position;
import io.rowtail.store.StoreBusyException;
import io.rowtail.threephase.stream.ThreePhaseStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the kind of stream that {@code capture.mode} names, with the connector's settings. */
record CaptureModes(ConnectorConfig config, Selection selection, Engine engine, DetachedStreams detached)
        implements StreamOpener {
    private static final Logger LOG = LoggerFactory.getLogger(CaptureModes.class);

    @Override
    public Opened open(NamedDatabase database, @Nullable Position stored, OpenReason reason, Runnable wakeUp) {
        StreamOptions options = new StreamOptions(
                ChangeFilter.of(selection, config.changeFilter(selection)),
                new StreamOptions.Snapshots(
                        snapshot(reason), config.snapshotRequest().orElse(null), config.requestedTables()),
                new StreamOptions.Start(true, stored, reason == OpenReason.AFRESH),
                wakeUp);
        return config.isThreePhase() ? threePhase(database, options) : wal(database, options);
    }

    private Snapshot snapshot(OpenReason reason) {
        return switch (config.snapshotMode()) {
            case NO_DATA -> Snapshot.NEVER;
            case ALWAYS -> reason == OpenReason.START ? Snapshot.ALWAYS : Snapshot.INITIAL;
            case INITIAL, INITIAL_ONLY, WHEN_NEEDED -> Snapshot.INITIAL;
        };
    }

    /** In an outage the database itself keeps the changes. */
    private Opened threePhase(NamedDatabase database, StreamOptions options) {
        ChangeStream stream = ThreePhaseStream.open(database.file(), config.connectorName(), options, engine.timer());
        return new Opened(stream, limit -> stream.close());
    }

    private Opened wal(NamedDatabase database, StreamOptions options) {
        Path store = config.store(database);
        StoreOptions storage = new StoreOptions(
                store,
                config.getLong(Settings.JOURNAL_MAX_BYTES),
                config.getLong(Settings.DISK_RESERVE_BYTES),
                config.getBoolean(Settings.KEEP_OPEN),
                warning -> LOG.warn("{}: {}", database.name(), warning));
        detached.release(store);
        try {
            ChangeStream stream = WalStream.open(database.file(), options, storage, engine);
            return new Opened(stream, limit -> detached.keep(store, stream::close, limit));
        } catch (StoreBusyException e) {
            DetachedStreams.askFor(store);
            throw e;
        }
    }
}
