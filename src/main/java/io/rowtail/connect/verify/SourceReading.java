package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.ShadowName;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.decoding.Spellings;
import io.rowtail.capture.engine.StoreNotes;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.record.RowPreview;
import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A temporary stream of one database, with the connector's settings: a snapshot, and then every change. It feeds a
 * {@link TableCheck} for each table.
 */
final class SourceReading implements AutoCloseable {
    private static final int BATCH_EVENTS = 1024;
    private static final StreamOptions.Start AFRESH = new StreamOptions.Start(true, null, StreamOptions.Afresh.ALWAYS);

    final NamedDatabase database;
    private final ConnectorConfig config;
    private final ConnectorState connector;
    private final SinkDatabase sink;
    private final Predicate<String> wanted;
    private final Consumer<Supplier<String>> progress;
    private final Semaphore news = new Semaphore(0);
    private final Spellings spellings;
    /** All that are captured, as the connector spells them. */
    private final List<Table> tables = new ArrayList<>();
    /** In the order in which they read the sink. */
    private final Map<String, TableCheck> checks = new LinkedHashMap<>();
    /** The tables that are to be checked, until their first row shows their types. */
    private final Map<String, Table> awaited = new LinkedHashMap<>();

    private final ChangeStream stream;
    private final ExecutorService decoder = Executors.newSingleThreadExecutor();
    private @Nullable Future<List<Event>> ahead;
    private @Nullable RowPreview preview;
    private boolean hasSnapshot;
    private long events;
    /** When the latest transaction was seen, by the clock of the database's host. */
    private long latestMillis;
    /** That clock is ahead of this one by at least so much. */
    private long skewMillis = -System.currentTimeMillis();

    SourceReading(
            NamedDatabase database,
            ConnectorConfig config,
            SinkDatabase sink,
            Predicate<String> wanted,
            Consumer<String> warnings,
            Consumer<Supplier<String>> progress) {
        this.database = database;
        this.config = config;
        this.sink = sink;
        this.wanted = wanted;
        this.progress = progress;
        connector = new ConnectorState(config, database);
        spellings = connector.spellings();
        StreamOptions settings = new StreamOptions();
        settings.purpose = ChangeFilter.Purpose.SINK;
        settings.announcesSnapshots = true;
        stream = config.usesAgent() ? subscribe(settings) : record(settings, warnings);
    }

    private ChangeStream record(StreamOptions settings, Consumer<String> warnings) {
        StoreOptions storage = new StoreOptions(
                null,
                config.getLong(Settings.JOURNAL_MAX_BYTES),
                config.getLong(Settings.DISK_RESERVE_BYTES),
                false,
                warnings);
        Map<String, String> notes = StoreNotes.among(connector.store().labels());
        StreamOptions options = settings.under(config.selection()).from(AFRESH, news::release);
        ChangeStream recorded = Subscriber.readOnce(database.file(), storage, options);
        recorded.putNotes(notes);
        return recorded;
    }

    private ChangeStream subscribe(StreamOptions settings) {
        settings.selection = Selection.among(config.given());
        settings.temporary = true;
        settings.feeds = "verify";
        String shadow = ShadowName.of(config.connectorName());
        return config.agent().client().open(shadow, database.file().toString(), settings.from(AFRESH, news::release));
    }

    void readSnapshot() throws InterruptedException {
        while (!hasSnapshot) {
            progress.accept(() -> "reading %s: %,d rows".formatted(database.name(), events - tables.size()));
            boolean wasPending = stream.status().snapshotPending();
            if (!poll()) {
                hasSnapshot |= !wasPending && isLevel() && !stream.status().snapshotPending();
                nap();
            }
        }
        List.copyOf(awaited.values()).forEach(table -> begin(table, preview().ofEmpty(table)));
    }

    List<TableCheck> checks() {
        return List.copyOf(checks.values());
    }

    /** The captured tables. Throws if the connector has turned out to spell one otherwise, as it was behind. */
    List<String> tables() {
        Spellings now = connector.spellings();
        for (Table table : tables) {
            if (!now.respell(new SchemaChange(null, table)).table().equals(table)) {
                throw migrated(table);
            }
        }
        return tables.stream().map(Table::name).toList();
    }

    Supplier<Transit.Leg> delivery() {
        return connector.delivery(this::hostClock);
    }

    /** Takes in the changes until now, and shows what the command is doing. */
    void catchUp(String work) throws InterruptedException {
        progress.accept(() -> work);
        long now = hostClock();
        do {
            if (!poll()) {
                nap();
            }
        } while (!isLevel() && latestMillis <= now);
    }

    private long hostClock() {
        return System.currentTimeMillis() + (config.usesAgent() ? skewMillis : 0);
    }

    private boolean isLevel() {
        return ahead == null
                && stream.unread().isNone()
                && !stream.awaitsEvents()
                && stream.status().state() == Status.State.FOLLOWING;
    }

    private void nap() throws InterruptedException {
        String problem = stream.status().problem();
        if (problem != null) {
            throw new RowtailException("Cannot read %s: %s".formatted(database.name(), problem));
        }
        if (!hasSnapshot || !isLevel()) {
            boolean unused = news.tryAcquire(Patience.NAP_MILLIS, TimeUnit.MILLISECONDS);
            news.drainPermits();
        }
    }

    /** While there is a snapshot to read, another thread decodes the next batch as this one takes in the last. */
    private boolean poll() throws InterruptedException {
        List<Event> batch = ahead == null ? fetch() : Patience.result(ahead);
        ahead = null;
        if (batch.isEmpty()) {
            return false;
        }
        Event last = batch.get(batch.size() - 1);
        if (last.inSnapshot() && !last.last()) {
            ahead = decoder.submit(this::fetch);
        }
        latestMillis = last.transaction().seenAtMillis();
        skewMillis = Math.max(skewMillis, latestMillis - System.currentTimeMillis());
        batch.forEach(this::add);
        events += batch.size();
        return true;
    }

    /** The preview locks the stream too. */
    private List<Event> fetch() {
        synchronized (stream) {
            List<Event> batch = stream.poll(BATCH_EVENTS);
            if (!batch.isEmpty()) {
                stream.acknowledge(batch.get(batch.size() - 1).position());
            }
            return batch;
        }
    }

    private void add(Event event) {
        Change spelled = spellings.respell(event.change());
        Table table = spelled.table();
        if (spelled instanceof RowChange change) {
            TableCheck check = checks.get(table.name());
            if (check == null && awaited.containsKey(table.name())) {
                check = begin(table, preview().of(event, change.row()).shape());
            }
            if (check != null) {
                check.add(event, change);
            }
        } else if (!hasSnapshot && event.inSnapshot()) {
            tables.add(table);
            if (wanted.test(table.name())) {
                awaited.put(table.name(), table);
            }
        } else if (wanted.test(table.name())) {
            throw migrated(table);
        }
        hasSnapshot |= event.last() && event.inSnapshot();
    }

    private RowtailException migrated(Table table) {
        return new RowtailException(
                "Table %s of %s was migrated during the check. Run it again.".formatted(table.name(), database.name()));
    }

    private TableCheck begin(Table table, RowPreview.Shape shape) {
        awaited.remove(table.name());
        return checks.computeIfAbsent(
                table.name(), name -> new TableCheck(table, shape, database, config, preview(), sink));
    }

    RowPreview preview() {
        preview = preview == null ? new RowPreview(database, stream, config) : preview;
        return preview;
    }

    @Override
    public void close() {
        decoder.shutdown();
        synchronized (stream) {
            try (stream) {
                checks.values().forEach(TableCheck::close);
            }
        }
        if (config.usesAgent()) {
            config.agent()
                    .client()
                    .drop(ShadowName.of(config.connectorName()), database.file().toString());
        }
    }
}
