package io.rowtail.connect;

import io.rowtail.capture.Capture;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.store.Position;
import io.rowtail.store.StoreBusyException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a database's write-ahead log, through a {@link Capture} with the connector's settings. */
final class WalSource implements EventSource {
    private static final Logger LOG = LoggerFactory.getLogger(WalSource.class);

    private final Path store;
    private final Capture capture;

    WalSource(Database database, TaskScope scope, @Nullable Position stored, Occasion occasion, Runnable wakeUp) {
        ConnectorConfig config = scope.config();
        KeyChanges keyChanges = new KeyChanges(scope.selection());
        Renames renames = new Renames(scope.selection());
        Predicate<Change> filter = config.changeFilter();
        store = config.store(database);
        CaptureOptions options = new CaptureOptions()
                .store(store)
                .resumeFrom(stored)
                .snapshot(snapshot(config.snapshotMode(), occasion))
                .tables(table -> {
                    // Asked whenever the schema is read anew, before the changes in it are reported.
                    renames.forget();
                    return scope.selection().captures(table);
                })
                .changes(change -> {
                    renames.check(change);
                    return filter.test(change);
                })
                .splitUpdates(keyChanges::arePossible, keyChanges)
                .journalLimitBytes(config.getLong(Settings.JOURNAL_MAX_BYTES))
                .diskReserveBytes(config.getLong(Settings.DISK_RESERVE_BYTES))
                .onWakeUp(wakeUp)
                .onWarning(warning -> LOG.warn("{}: {}", database.name(), warning));
        config.snapshotRequest().ifPresent(request -> options.snapshotAgain(request, config.requestedTables()));
        Orphans.release(store);
        try {
            capture = Capture.open(database.file(), occasion == Occasion.AFRESH ? options.startAfresh() : options);
        } catch (StoreBusyException e) {
            Orphans.askFor(store);
            throw e;
        }
    }

    private static Snapshot snapshot(SnapshotMode mode, Occasion occasion) {
        return switch (mode) {
            case NO_DATA -> Snapshot.NEVER;
            case ALWAYS -> occasion == Occasion.START ? Snapshot.ALWAYS : Snapshot.INITIAL;
            case INITIAL, INITIAL_ONLY, WHEN_NEEDED -> Snapshot.INITIAL;
        };
    }

    @Override
    public List<Event> poll(int maxEvents) throws InterruptedException {
        return capture.poll(maxEvents, Duration.ZERO);
    }

    @Override
    public void acknowledge(Position position) {
        capture.acknowledge(position);
    }

    @Override
    public Status status() {
        return capture.status();
    }

    @Override
    public List<Row> sample(String table, int limit) {
        return capture.sample(table, limit);
    }

    @Override
    public Map<String, String> notes() {
        return capture.notes();
    }

    @Override
    public void putNotes(Map<String, String> notes) {
        capture.putNotes(notes);
    }

    @Override
    public void closeLater(Duration limit) {
        Orphans.keep(store, capture::close, limit);
    }

    @Override
    public void close() {
        capture.close();
    }
}
