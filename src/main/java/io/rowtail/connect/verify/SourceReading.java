package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.agent.protocol.ShadowName;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.engine.StoreNotes;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.SubscriptionSettings;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.record.RowPreview;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import io.rowtail.store.Commit;
import io.rowtail.store.StoreSummary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A temporary stream of one database, with the connector's settings: a snapshot, and then every change. It feeds a
 * {@link TableCheck} for each table. The connector's own store or subscription is only looked at.
 */
final class SourceReading implements AutoCloseable {

    private static final int BATCH_EVENTS = 2048;
    private static final StreamOptions.Start AFRESH = new StreamOptions.Start(true, null, StreamOptions.Afresh.ALWAYS);
    private static final long NAP_MILLIS = 100;
    /** The connector sees a commit a little before or after this stream does. */
    private static final long RECORDING_DELAY_MILLIS = 1000;

    final NamedDatabase database;
    /** Of all captured tables, checked or not. */
    final Set<String> tableNames = new HashSet<>();

    private final ConnectorConfig config;
    private final SinkDatabase sink;
    private final Predicate<String> wanted;
    private final Semaphore news = new Semaphore(0);
    private final Map<String, TableCheck> checks = new LinkedHashMap<>();
    private final ChangeStream stream;
    private @Nullable RowPreview preview;
    private boolean hasSnapshot;
    /** When the latest transaction was seen, by the clock of the database's host. */
    private long latestMillis;

    SourceReading(
            NamedDatabase database,
            ConnectorConfig config,
            SinkDatabase sink,
            Predicate<String> wanted,
            Consumer<String> warnings) {
        this.database = database;
        this.config = config;
        this.sink = sink;
        this.wanted = wanted;
        SubscriptionSettings settings = new SubscriptionSettings();
        settings.purpose = ChangeFilter.Purpose.SINK;
        settings.announcesSnapshots = true;
        stream = config.usesAgent() ? subscribe(settings) : record(settings, warnings);
    }

    private ChangeStream record(SubscriptionSettings settings, Consumer<String> warnings) {
        StoreOptions storage = new StoreOptions(
                null,
                config.getLong(Settings.JOURNAL_MAX_BYTES),
                config.getLong(Settings.DISK_RESERVE_BYTES),
                false,
                warnings);
        ownStore(); // Without one, the contract is not the connector's either.
        StreamOptions options = settings.toOptions(config.selection(), AFRESH, news::release);
        return Subscriber.readOnce(database.file(), storage, options);
    }

    private ChangeStream subscribe(SubscriptionSettings settings) {
        ownSubscription();
        settings.selection = Selection.among(config.given());
        settings.temporary = true;
        settings.feeds = "verify";
        return config.agent().client().open(shadowName(), database.file().toString(), settings, AFRESH, news::release);
    }

    private String shadowName() {
        return ShadowName.of(config.connectorName());
    }

    private StoreSummary ownStore() {
        Path store = config.store(database);
        if (!Files.isDirectory(store)) {
            throw notBegun("its store " + store);
        }
        return StoreSummary.read(store).get(0);
    }

    private Messages.SubscriptionStatus ownSubscription() {
        return config.agent()
                .client()
                .subscription(config.connectorName(), database.file().toString())
                .orElseThrow(() -> notBegun("its subscription"));
    }

    private RowtailException notBegun(String what) {
        return new RowtailException(
                "Connector %s has not begun to send %s, as %s is not there. Start it, or check the name in its JSON."
                        .formatted(config.connectorName(), database.name(), what));
    }

    /** Reads the snapshot, and returns the checks of its tables. */
    List<TableCheck> begin(Runnable progress) throws InterruptedException {
        if (!config.usesAgent()) {
            stream.putNotes(StoreNotes.among(ownStore().labels()));
        }
        while (!hasSnapshot) {
            boolean wasPending = stream.status().snapshotPending();
            if (!poll(progress)) {
                hasSnapshot |= !wasPending && isLevel() && !stream.status().snapshotPending();
                nap();
            }
        }
        return List.copyOf(checks.values());
    }

    /** Takes in the changes until now. */
    void catchUp() {
        long now = System.currentTimeMillis();
        try {
            do {
                if (!poll(() -> {}) && !isLevel()) {
                    nap();
                }
            } while (!isLevel() && latestMillis <= now);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean isLevel() {
        return stream.unread().isNone()
                && !stream.awaitsEvents()
                && stream.status().state() == Status.State.FOLLOWING;
    }

    private void nap() throws InterruptedException {
        Optional.ofNullable(stream.status().problem()).ifPresent(problem -> {
            throw new RowtailException("Cannot read %s: %s".formatted(database.name(), problem));
        });
        if (!hasSnapshot || !isLevel()) {
            boolean unused = news.tryAcquire(NAP_MILLIS, TimeUnit.MILLISECONDS);
            news.drainPermits();
        }
    }

    private boolean poll(Runnable progress) {
        List<Event> events = stream.poll(BATCH_EVENTS);
        for (Event event : events) {
            add(event);
            progress.run();
        }
        if (!events.isEmpty()) {
            Event last = events.get(events.size() - 1);
            latestMillis = last.transaction().seenAtMillis();
            stream.acknowledge(last.position());
        }
        return !events.isEmpty();
    }

    private void add(Event event) {
        Table table = event.change().table();
        if (event.change() instanceof RowChange change) {
            TableCheck check = checks.get(table.name());
            if (check != null) {
                check.add(event, change);
            }
        } else if (!hasSnapshot && event.inSnapshot()) {
            tableNames.add(table.name());
            if (wanted.test(table.name())) {
                preview = preview == null ? new RowPreview(database, stream, config) : preview;
                checks.put(table.name(), new TableCheck(table, database, config, preview, sink));
            }
        } else if (wanted.test(table.name())) {
            throw new RowtailException("Table %s of %s was migrated during the check. Run it again."
                    .formatted(table.name(), database.name()));
        }
        hasSnapshot |= event.last() && event.inSnapshot();
    }

    /** Says, whenever it is asked, how far the connector is in delivering all that this stream has seen by now. */
    Supplier<Transit.Leg> delivery() {
        long due = config.usesAgent() ? latestMillis : System.currentTimeMillis() + RECORDING_DELAY_MILLIS;
        if (config.usesAgent()) {
            return () -> {
                Messages.SubscriptionStatus status = ownSubscription();
                String until = status.deliveredUntil();
                Status recording = status.recording();
                return new Transit.Leg(
                        recording != null
                                && !recording.snapshotPending()
                                && until != null
                                && Instant.parse(until).toEpochMilli() > due,
                        String.valueOf(status.acknowledged()));
            };
        }
        return () -> {
            boolean isDue = System.currentTimeMillis() > due;
            StoreSummary store = ownStore();
            Commit owed = store.oldestOwed();
            return new Transit.Leg(
                    isDue
                            && store.inUse()
                            && !store.labels().containsKey(SnapshotSignal.QUEUE_LABEL)
                            && store.delivered() != null
                            && (owed == null || owed.seenAtMillis() > due),
                    String.valueOf(store.delivered()));
        };
    }

    @Override
    public void close() {
        try (stream) {
            checks.values().forEach(TableCheck::close);
        }
        if (config.usesAgent()) {
            config.agent().client().drop(shadowName(), database.file().toString());
        }
    }
}
