package io.rowtail.capture.decoding;

import io.rowtail.capture.Status;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.diff.Change;
import io.rowtail.diff.DiffScope;
import io.rowtail.diff.Differ;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.Step;
import io.rowtail.diff.TableScan;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.store.Commit;
import io.rowtail.store.Position;
import io.rowtail.store.Replay;
import io.rowtail.store.Version;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes a store's commits into events, a small step at a time. */
final class CommitDecoder {
    private static final int STEPS_PER_CLOCK_READ = 256;
    private static final long FRESH_MILLIS = 20;
    private static final Step BETWEEN_COMMITS = () -> false;

    private final StoreReader.Context context;
    private final Replay replay;
    private final EventAssembler events;
    private final Differ differ;
    private final DeliveryPlan plan;
    private final IncrementalSnapshots incremental;
    private final ChunkReader chunks;
    private final FilterHistory filters;
    private final ShownChanges view;
    private final HidingLabels withheld;
    /** Null if the reader wants the bare difference. */
    private final @Nullable SinkHistory sinks;

    /** Null if the reader wants every commit singly. */
    private final @Nullable Rebuilds rebuilds;

    private List<Catalog.Entry> tables = List.of();
    private List<String> tableNames = List.of();
    private @Nullable Commit lastSound;

    // The latest transaction. At first that is the one before the stream, and the work is to index its pages.
    private Transaction transaction;
    private Step work;
    private @Nullable Position resumeAt;
    private boolean hasEvents;

    /** @param replay at the last commit that is wholly delivered */
    CommitDecoder(StoreReader.Context context, Replay replay, EventAssembler events, @Nullable KeptIndex index)
            throws IOException {
        this.context = context;
        this.replay = replay;
        this.events = events;
        incremental = context.incremental();
        Position from = context.from();
        long current = replay.commit().number();
        resumeAt = context.resumePointIn(replay.commit());
        ChangeFilter filter = context.options().filter();
        boolean isMirror = filter.purpose() == ChangeFilter.Purpose.MIRROR;
        sinks = filter.forSinks()
                ? new SinkHistory(
                        context.cursor(),
                        filter.selection(),
                        incremental,
                        this::leavesFilter,
                        () -> replay.commit().number())
                : null;
        rebuilds = filter.forSinks() ? new Rebuilds(context, replay) : null;
        DiffScope scope = new DiffScope(
                context.captures(),
                sinks,
                isMirror,
                isMirror && !filter.selection().hidesAnything(),
                this::filtersAlike);
        differ = new Differ(replay.after(), scope, context.spill(), context.layouts());
        List<Table> present = planned(definitions(differ));
        if (from != null && from.transaction() > current) {
            // The interrupted transaction may have created a table that has been admitted only since.
            long last = Rebuilds.lastCommit(context.cursor(), current + 1);
            present.addAll(
                    definitions(new Differ(context.store().version(last), scope, context.spill(), context.layouts())));
        }
        filters = new FilterHistory(context.cursor(), filter.selection(), incremental, present, current + 1);
        plan = new DeliveryPlan(context.cursor(), context.options(), present, from, current + 1, isMirror);
        plan.passOn(context.options().snapshotRequest, incremental);
        plan.noteKeys(
                filter.selection().keyRules() + filter.selection().describeFilters(),
                from == null || from.endsTransaction() ? -1 : from.transaction());
        transaction = context.describe(replay.commit(), Transaction.Kind.COMMIT);
        view = new ShownChanges(
                differ,
                filter,
                context.store().database(),
                filters.isChanging(),
                sinks == null ? change -> change : sinks::respell);
        withheld = new HidingLabels(context.cursor(), view.guard);
        chunks = new ChunkReader(differ, filter.selection(), view, sinks != null);
        work = index == null ? differ.index() : index.giveTo(differ, context.cursor(), replay.after());
        noteTables();
        context.watermark().markDecoded(current, false);
    }

    /** See {@link StoreReader#fill}. */
    boolean fill(int maxEvents, long deadlineNanos) {
        for (int steps = 1; !events.isFull(maxEvents); steps++) {
            if (!step()) {
                replay.rest();
                return false;
            }
            if (steps % STEPS_PER_CLOCK_READ == 0) {
                giveWay();
                if (System.nanoTime() - deadlineNanos > 0) {
                    break;
                }
            }
        }
        return true;
    }

    /**
     * Where cores are few, the application and the copier would wait out this thread's time slices. They matter more,
     * as long as the stream is not behind.
     */
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
    private void giveWay() {
        long age = System.currentTimeMillis() - replay.commit().seenAtMillis();
        if (age >= 0 && age < FRESH_MILLIS) {
            Thread.yield();
        }
    }

    private boolean step() {
        if (work != BETWEEN_COMMITS) {
            if (!view.advance(work)) {
                finish();
            }
            return true;
        }
        incremental.askIfDue();
        if (rebuilds != null && rebuilds.isPending()) {
            if (!rebuilds.isWhole()) {
                return rebuilds.gather();
            }
            incremental.askAgain();
            begin(rebuilds.release());
        } else if (replay.hasNext()) {
            lastSound = replay.commit();
            if (replay.advance()) {
                reached(replay.commit());
            }
        } else {
            return false;
        }
        return true;
    }

    private void reached(Commit commit) {
        if (rebuilds != null && !tables.isEmpty() && RebuildSearch.changesSchema(replay)) {
            rebuilds.postpone(differ, plan.hasSnapshotAfter(commit.number()));
        } else {
            begin(commit);
        }
    }

    boolean isWaiting() {
        return rebuilds != null && rebuilds.isSearching();
    }

    private void begin(Commit commit) {
        resumeAt = context.resumePointIn(commit);
        boolean isLevel = commit.kind() == Commit.Kind.MARKER && commit.number() > context.headAtStart();
        if (view.guard != null) {
            filters.begin(commit.number(), isLevel, view.guard);
        }
        if (isLevel) {
            withheld.reach(commit.number(), plan, differ.tables());
        }
        if (plan.isSnapshot(commit.number())) {
            transaction = context.describe(commit, Transaction.Kind.SNAPSHOT);
            incremental.askAgain();
            work = snapshot(commit.number());
            return;
        }
        Optional<Chunk> chunk = commit.kind() == Commit.Kind.MARKER ? incremental.at(commit, chunks) : Optional.empty();
        if (chunk.isPresent()) {
            transaction = context.describe(commit, Transaction.Kind.INCREMENTAL);
            work = chunks.read(chunk.get(), this::deliver);
            return;
        }
        boolean isCatchUp = commit.kind() == Commit.Kind.CATCH_UP;
        transaction = context.describe(commit, isCatchUp ? Transaction.Kind.CATCH_UP : Transaction.Kind.COMMIT);
        resumeAt = resumeAt == null ? null : plan.withPresentKeys(resumeAt);
        work = view.next(replay.before(), replay.after(), replay.changed(), this::changed, () -> {
            withheld.note();
            view.objects.follow(replay.changed(), plan.delivers(ObjectRows.TABLE, commit.number()));
        });
        noteTables();
    }

    private Step snapshot(long marker) {
        if (plan.snapshots(ObjectRows.TABLE, marker)) {
            view.objects.listAll();
        }
        List<Catalog.Entry> due = tables.stream()
                .filter(table -> plan.snapshots(
                        view.objects.listsIndexedRows(table.table()) ? ObjectRows.TABLE : table.table(), marker))
                .toList();
        return new SnapshotStep(
                differ.image(), due, resumeAt, (change, section, index) -> deliver(view.show(change), section, index));
    }

    private void changed(Change change, int section, long index) {
        if (plan.delivers(change.table(), transaction.number())) {
            deliver(view.show(change), section, index);
        }
    }

    private boolean leavesFilter(RowChange update) {
        return view.guard != null && view.guard.leavesFilter(update);
    }

    private boolean filtersAlike(Table was, Table now) {
        return filters.readAlike(was, now);
    }

    private void deliver(@Nullable Change change, int section, long index) {
        if (section > 0 && view.objects.isPending()) {
            view.objects.drainTo(this::deliver);
        }
        hasEvents |= change != null && events.add(transaction, change, section, index, resumeAt);
    }

    private void finish() {
        close();
        incremental.endTransaction();
        view.objects.drainTo(this::deliver);
        events.endTransaction();
        context.watermark().markDecoded(transaction.number(), hasEvents);
        context.watermark().markDecoded(replay.commit().number(), false);
        hasEvents = false;
    }

    @SuppressWarnings("ReferenceEquality") // The differ hands out one list until the schema changes.
    private void noteTables() {
        if (differ.tables() != tables) {
            List<Table> definitions = definitions(differ);
            if (sinks != null) {
                sinks.follow(tables.stream().map(Catalog.Entry::table).toList(), definitions);
            }
            tables = differ.tables();
            tableNames = definitions.stream().map(Table::name).toList();
            plan.admit(
                    planned(definitions).stream().map(Table::name).toList(),
                    replay.commit().number());
        }
    }

    /** The schema's objects are snapshotted and delivered as a table is. */
    private List<Table> planned(List<Table> captured) {
        List<Table> all = new ArrayList<>(captured);
        if (context.options().filter().purpose().followsSchema()) {
            all.add(ObjectRows.TABLE);
        }
        return all;
    }

    private static List<Table> definitions(Differ version) {
        return version.tables().stream().map(Catalog.Entry::table).toList();
    }

    Status progress() {
        return Status.UNREAD.withProgress(
                tableNames,
                plan.hasSnapshotAfter(context.watermark().decoded())
                        || incremental.isPendingAfter(context.watermark().decoded())
                        || !withheld.owed(tables).isEmpty(),
                work instanceof SnapshotStep snapshot ? snapshot.tablesLeft() : 0,
                view.guard == null ? Map.of() : view.guard.withheld());
    }

    /** The commit before the latest; empty while the first version is being indexed. */
    Optional<Commit> lastSound() {
        return Optional.ofNullable(lastSound);
    }

    /** Whether what follows this commit could be recorded anew, without contradicting an event that has left. */
    boolean canRepeatAfter(long sound) {
        return !hasEvents
                && !plan.wasNarrowerAfter(sound)
                && !transaction.kind().isSnapshot();
    }

    void forEachRow(String table, Consumer<Row> rows) {
        TableScan.forEach(differ.image().with(version()), differ.catalog(), table, rows);
    }

    Set<String> unhiddenColumns(String name) {
        return view.unhiddenColumns(name);
    }

    /** The one that the differ is at. */
    private Version version() {
        return rebuilds != null && rebuilds.isPending() ? replay.before() : replay.current();
    }

    /** Null unless the page index is complete. */
    @Nullable
    KeptIndex keepIndex() {
        Differ.Index index = differ.keepIndex();
        Version version = differ.isIndexed() ? version() : replay.before();
        return index == null ? null : new KeptIndex(context.cursor(), index, version);
    }

    void close() {
        work.close();
        work = BETWEEN_COMMITS;
    }
}
