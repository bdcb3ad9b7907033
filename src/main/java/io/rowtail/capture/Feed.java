package io.rowtail.capture;

import static java.util.Objects.requireNonNull;

import io.rowtail.diff.Change;
import io.rowtail.diff.Differ;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.Selection;
import io.rowtail.diff.SpillSpace;
import io.rowtail.diff.Step;
import io.rowtail.diff.TableScan;
import io.rowtail.format.PageSource;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.store.Commit;
import io.rowtail.store.Position;
import io.rowtail.store.Replay;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes the store's commits into events, a small step at a time. It belongs to the thread that polls. */
final class Feed {
    private static final int STEPS_PER_CLOCK_READ = 256;
    private static final long FRESH_MILLIS = 20;

    /** What other threads can see of a feed. */
    record Progress(long catchUps, List<String> tables, boolean snapshotPending, int snapshotTablesLeft) {}

    private final Store store;
    private final CaptureOptions options;
    private final Acknowledgements acknowledgements;
    private final SpillSpace spill;
    private final @Nullable Position from;
    /** Markers up to here are from earlier runs, and would give a new snapshot stale rows. */
    private final long headAtStart;

    private final Batcher batcher = new Batcher();

    private @Nullable Replay replay;
    private @Nullable Differ differ;
    private @Nullable Ledger ledger;
    private List<Catalog.Entry> tables = List.of();
    private List<String> tableNames = List.of();
    private @Nullable Step work;
    private @Nullable Transaction transaction;
    private @Nullable Commit lastSound;
    private boolean hasDelivered;
    private long catchUps;
    private volatile Progress progress = new Progress(0, List.of(), true, 0);

    /** Call it before anything is journalled. {@code from} is null to start at the store's base. */
    Feed(Store store, CaptureOptions options, Acknowledgements acknowledgements, @Nullable Position from) {
        this.store = store;
        this.options = options;
        this.acknowledgements = acknowledgements;
        this.from = from;
        headAtStart = store.isReady() ? store.head().number() : -1;
        spill = new SpillSpace(store.directory(), options.diskReserveBytes / 2);
    }

    Progress progress() {
        return progress;
    }

    /** Works until the batch is full or the time is up. Returns false if it stopped because nothing is left. */
    boolean fill(int maxEvents, long deadlineNanos) throws IOException {
        if (!store.isReady()) {
            return false;
        }
        if (replay == null) {
            replay = store.replay();
        }
        boolean more = true;
        for (int steps = 1; more && !batcher.isFull(maxEvents); steps++) {
            more = step(replay);
            if (steps % STEPS_PER_CLOCK_READ == 0) {
                giveWay(replay.commit());
                if (System.nanoTime() - deadlineNanos > 0) {
                    break;
                }
            }
        }
        if (!more) {
            replay.rest();
        }
        boolean snapshotPending = ledger == null || ledger.hasSnapshotAfter(acknowledgements.decoded());
        progress = new Progress(
                catchUps, tableNames, snapshotPending, work instanceof SnapshotStep step ? step.tablesLeft() : 0);
        return more;
    }

    /**
     * Where cores are few, the application and the copier would wait out this thread's time slices. They matter more, as
     * long as the stream is not behind.
     */
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
    private static void giveWay(Commit current) {
        long age = System.currentTimeMillis() - current.seenAtMillis();
        if (age >= 0 && age < FRESH_MILLIS) {
            Thread.yield();
        }
    }

    List<Event> take() {
        return batcher.take();
    }

    /**
     * Keeps a corrupt version from blocking the stream once the database is repaired, which is possible if none of its
     * events has left. Returns what to do to the store when it closes; null if only starting afresh will help.
     */
    Jobs.@Nullable Job recovery() {
        Commit last = lastSound;
        long sound = last != null ? last.number() : store.base().number();
        if (hasDelivered
                || (from != null && from.transaction() > sound)
                || (ledger != null && ledger.wasNarrowerAfter(sound))
                || (transaction != null && transaction.kind() == Transaction.Kind.SNAPSHOT)) {
            return null;
        }
        if (last != null) {
            return () -> store.rollBack(last);
        }
        boolean isFirstCopy = sound == 0 && store.acknowledged() == null;
        return isFirstCopy && options.snapshot != CaptureOptions.Snapshot.NEVER ? store::discard : null;
    }

    /** The events that were decoded before a failure. */
    List<Event> salvage() {
        batcher.release();
        return batcher.take();
    }

    private boolean step(Replay commits) throws IOException {
        if (work != null) {
            if (!work.advance()) {
                finishWork();
            }
        } else if (differ == null) {
            return seek(commits);
        } else if (!commits.hasNext()) {
            return false;
        } else {
            lastSound = commits.commit();
            if (commits.advance()) {
                begin(commits, differ);
            }
        }
        return true;
    }

    /** Passes over the commits that are wholly delivered. */
    private boolean seek(Replay commits) throws IOException {
        long current = commits.commit().number();
        boolean inside = from != null && !from.endsTransaction() && from.transaction() > current;
        if (from != null && current < from.transaction() - (inside ? 1 : 0)) {
            if (!commits.hasNext()) {
                return false;
            }
            commits.advance();
            return true;
        }
        checkResumePoint(commits.commit());
        Selection selection = new Selection(options.tables, options.splitTables, options.splitUpdates);
        differ = new Differ(commits.after(), selection, spill);
        List<Table> present = new ArrayList<>(definitions(differ));
        if (inside) {
            // The interrupted transaction may have created a table that has been admitted only since.
            present.addAll(definitions(new Differ(store.version(current + 1), selection, spill)));
        }
        ledger = new Ledger(store, options, present, from, current + 1);
        noteTables(differ);
        work = differ.index();
        acknowledgements.decoded(current);
        return true;
    }

    private void checkResumePoint(Commit commit) {
        if (from != null
                && from.transaction() == commit.number()
                && (from.salt1() != commit.log().salt1()
                        || from.salt2() != commit.log().salt2()
                        || from.frame() != commit.log().frame())) {
            throw new StoreLostException(
                    store.name(), "has another transaction %d than the position names".formatted(commit.number()));
        }
    }

    private void begin(Replay commits, Differ decoder) throws IOException {
        Commit commit = commits.commit();
        checkResumePoint(commit);
        Ledger plan = requireNonNull(ledger);
        if (commit.kind() == Commit.Kind.MARKER && commit.number() > headAtStart) {
            plan.reach(commit.number());
        }
        boolean snapshot = plan.isSnapshot(commit.number());
        transaction = new Transaction(
                store.id(),
                commit.number(),
                snapshot
                        ? Transaction.Kind.SNAPSHOT
                        : commit.kind() == Commit.Kind.CATCH_UP ? Transaction.Kind.CATCH_UP : Transaction.Kind.COMMIT,
                commit.seenAtMillis(),
                commit.log().salt1(),
                commit.log().salt2(),
                commit.log().frame());
        if (snapshot) {
            Position start = from != null && from.transaction() == commit.number() ? from : null;
            work = new SnapshotStep(
                    decoder.image(),
                    tables.stream()
                            .filter(table -> plan.snapshots(table.table(), commit.number()))
                            .toList(),
                    start == null ? 0 : start.section(),
                    start == null ? 0 : start.index(),
                    this::accept);
        } else {
            work = decoder.next(commits.before(), commits.after(), commits.changed(), this::accept);
            noteTables(decoder);
        }
    }

    @SuppressWarnings("ReferenceEquality") // The differ hands out one list until the schema changes.
    private void noteTables(Differ decoder) throws IOException {
        if (decoder.tables() != tables) {
            tables = decoder.tables();
            List<Table> definitions = definitions(decoder);
            tableNames = definitions.stream().map(Table::name).toList();
            requireNonNull(ledger)
                    .admit(definitions, requireNonNull(replay).commit().number());
        }
    }

    private static List<Table> definitions(Differ decoder) {
        return decoder.tables().stream().map(Catalog.Entry::table).toList();
    }

    private void accept(Change change, int section, long index) {
        Transaction current = requireNonNull(transaction);
        boolean snapshot = current.kind() == Transaction.Kind.SNAPSHOT;
        if (!(snapshot && change instanceof RowChange)) {
            if (!requireNonNull(ledger).delivers(change.table(), current.number()) || !options.changes.test(change)) {
                return;
            }
            if (change instanceof RowChange rowChange) {
                batcher.count(rowChange);
            }
        }
        if (from != null
                && from.transaction() == current.number()
                && (section < from.section() || (section == from.section() && index < from.index()))) {
            return;
        }
        if (!hasDelivered) {
            hasDelivered = true;
            acknowledgements.delivering(current.number());
            catchUps += current.kind() == Transaction.Kind.CATCH_UP ? 1 : 0;
        }
        batcher.add(current, change, section, index);
    }

    private void finishWork() {
        close();
        if (transaction != null) {
            batcher.endTransaction();
            acknowledgements.decoded(transaction.number());
            transaction = null;
            hasDelivered = false;
        }
    }

    List<Row> sample(String name, int limit) {
        if (differ == null || replay == null) {
            return List.of();
        }
        PageSource pages = replay.current();
        for (Catalog.Entry table : tables) {
            if (table.table().name().equals(name)) {
                return TableScan.sample(differ.image().with(pages), table, limit);
            }
        }
        return List.of();
    }

    void close() {
        if (work != null) {
            work.close();
            work = null;
        }
    }
}
