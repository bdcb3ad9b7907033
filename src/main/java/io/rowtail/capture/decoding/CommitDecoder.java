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
import io.rowtail.format.Image;
import io.rowtail.format.Value;
import io.rowtail.format.WalPosition;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Column;
import io.rowtail.schema.RowCondition;
import io.rowtail.schema.RowTooLargeException;
import io.rowtail.schema.Table;
import io.rowtail.selection.DatabaseVersion;
import io.rowtail.selection.HidingGuard;
import io.rowtail.selection.Selection;
import io.rowtail.store.Commit;
import io.rowtail.store.Position;
import io.rowtail.store.Replay;
import io.rowtail.store.StoreLostException;
import io.rowtail.store.Version;
import io.rowtail.support.Sql;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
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
    /** Null if nothing is hidden. */
    private final @Nullable HidingGuard guard;

    private final HidingLabels withheld;
    /** Null if the reader wants the bare difference. */
    private final @Nullable SinkHistory sinks;

    /** Null if the reader wants every commit singly. */
    private final @Nullable Rebuilds rebuilds;

    private final boolean followsSchema;
    private final ObjectChanges objects;

    private List<Catalog.Entry> tables = List.of();
    private List<String> tableNames = List.of();
    private @Nullable Commit lastSound;

    // A commit that changes the schema, while it is not known where its transaction ends or that has not been read.
    private @Nullable Commit pending;
    private @Nullable RebuildSearch search;
    private long pendingLast;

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
        checkResumePoint(replay.commit());
        ChangeFilter filter = context.options().filter();
        boolean isMirror = filter.purpose() == ChangeFilter.Purpose.MIRROR;
        followsSchema = filter.purpose().followsSchema();
        sinks = filter.forSinks()
                ? new SinkHistory(
                        context.cursor(),
                        filter.selection(),
                        incremental,
                        this::leavesFilter,
                        () -> replay.commit().number())
                : null;
        rebuilds = filter.forSinks() ? new Rebuilds(context) : null;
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
        plan = new DeliveryPlan(context.cursor(), context.options().snapshots(), present, from, current + 1, isMirror);
        plan.passOn(context.options().snapshots().request(), incremental);
        plan.noteKeys(
                filter.selection().keyRules() + filter.selection().describeFilters(),
                from == null || from.endsTransaction() ? -1 : from.transaction());
        transaction = describe(replay.commit(), null);
        guard = filter.selection().hidesAnything() || filters.isChanging()
                ? new HidingGuard(filter.selection(), context.store().database(), DatabaseVersion.of(differ.catalog()))
                : null;
        withheld = new HidingLabels(context.cursor(), guard);
        objects = new ObjectChanges(filter.purpose(), guard, differ);
        chunks = new ChunkReader(
                differ,
                filter.selection(),
                this::show,
                this::condition,
                (pass, row) -> showDifference(row),
                sinks != null);
        work = index == null ? differ.index() : index.giveTo(differ, context.cursor(), replay.after());
        noteTables();
        context.watermark().markDecoded(current, false);
    }

    /** See {@link StoreReader#fill}. */
    boolean fill(int maxEvents, long deadlineNanos) throws IOException {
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

    private boolean step() throws IOException {
        if (work != BETWEEN_COMMITS) {
            if (!advanceWork()) {
                finish();
            }
            return true;
        }
        incremental.askIfDue();
        if (pending != null && rebuilds != null) {
            return gather(pending, rebuilds);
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

    private void reached(Commit commit) throws IOException {
        if (rebuilds == null || tables.isEmpty() || !RebuildSearch.changesSchema(replay)) {
            begin(commit);
            return;
        }
        pending = commit;
        pendingLast = Rebuilds.lastCommit(context.cursor(), commit.number());
        if (!rebuilds.isDecided(commit.number())) {
            search = new RebuildSearch(replay, differ, context.captures(), plan.hasSnapshotAfter(commit.number()));
        }
    }

    /** One step towards the version in which a transaction ends. Returns false if that must wait for commits. */
    private boolean gather(Commit first, Rebuilds decisions) throws IOException {
        RebuildSearch open = search;
        if (open != null) {
            if (open.advance()) {
                return true;
            }
            if (!open.isOver() && decisions.awaits(open)) {
                return false;
            }
            search = null;
            pendingLast = open.last();
            decisions.decide(first.number(), pendingLast);
        } else if (replay.commit().number() < pendingLast) {
            if (replay.extend() && replay.commit().kind() == Commit.Kind.CATCH_UP) {
                pending = new Commit(
                        first.number(),
                        Commit.Kind.CATCH_UP,
                        first.seenAtMillis(),
                        first.log(),
                        first.pageSize(),
                        first.pageCount(),
                        first.end());
            }
        } else {
            pending = null;
            incremental.askAgain();
            begin(first);
        }
        return true;
    }

    boolean isWaiting() {
        return search != null;
    }

    private boolean advanceWork() {
        try {
            return work.advance();
        } catch (RowTooLargeException e) {
            throw guard != null && guard.hidesRowid(e.table()) ? e.withoutRowid() : e;
        }
    }

    private void begin(Commit commit) throws IOException {
        resumeAt = checkResumePoint(commit);
        boolean isLevel = commit.kind() == Commit.Kind.MARKER && commit.number() > context.headAtStart();
        if (guard != null) {
            filters.begin(commit.number(), isLevel, guard);
        }
        if (isLevel) {
            withheld.reach(commit.number(), plan, definitions(differ));
        }
        boolean snapshot = plan.isSnapshot(commit.number());
        Chunk chunk = commit.kind() == Commit.Kind.MARKER && !snapshot
                ? incremental.at(commit, chunks).orElse(null)
                : null;
        transaction = describe(
                commit, snapshot ? Transaction.Kind.SNAPSHOT : chunk != null ? Transaction.Kind.INCREMENTAL : null);
        if (chunk != null) {
            work = chunks.read(chunk, this::deliver);
            return;
        }
        if (snapshot) {
            incremental.askAgain();
            work = new SnapshotStep(
                    differ.image(),
                    tables.stream()
                            .filter(table -> plan.snapshots(
                                    objects.listsIndexedRows(table.table()) ? ObjectRows.TABLE : table.table(),
                                    commit.number()))
                            .toList(),
                    resumeAt == null ? 0 : resumeAt.section(),
                    resumeAt == null ? 0 : resumeAt.index(),
                    (change, section, index) -> deliver(show(change), section, index));
            if (plan.snapshots(ObjectRows.TABLE, commit.number())) {
                objects.listAll();
            }
            return;
        }
        resumeAt = resumeAt == null ? null : plan.withPresentKeys(resumeAt);
        Image old = differ.image().with(replay.before());
        Catalog catalog = differ.catalog();
        work = differ.next(replay.before(), replay.after(), replay.changed(), this::changed);
        noteTables();
        work = GuardedMigration.before(work, guard, old, catalog, differ, context.spill(), () -> {
            withheld.note();
            objects.follow(replay.changed(), plan.delivers(ObjectRows.TABLE, commit.number()));
        });
    }

    private void changed(Change change, int section, long index) {
        if (plan.delivers(change.table(), transaction.number())) {
            deliver(show(change), section, index);
        }
    }

    private @Nullable Change show(Change change) {
        if (objects.listsIndexedRows(change.table())) {
            return objects.showIndexedRows(change);
        }
        Change shown = guard == null ? change : guard.show(change, followsSchema);
        return shown == null || sinks == null ? shown : sinks.respell(shown);
    }

    private @Nullable Change showDifference(Row row) {
        Change shown = guard == null ? null : guard.showDifference(row);
        // As in any snapshot, skipped operations hold back no row that is there.
        if (shown instanceof RowChange rows
                && rows.after() == null
                && !context.options().filter().changes().test(shown)) {
            return null;
        }
        return shown == null || sinks == null ? shown : sinks.respell(shown);
    }

    private Predicate<List<Value>> condition(RowCondition condition, Table table) {
        return guard == null ? condition.on(table, differ.image().encoding()) : guard.condition(condition, table);
    }

    private boolean leavesFilter(RowChange update) {
        return guard != null && guard.leavesFilter(update);
    }

    private boolean filtersAlike(Table was, Table now) {
        return filters.readAlike(was, now);
    }

    private void deliver(@Nullable Change change, int section, long index) {
        if (section > 0 && objects.isPending()) {
            objects.drainTo(this::deliver);
        }
        hasEvents |= change != null && events.add(transaction, change, section, index, resumeAt);
    }

    private void finish() throws IOException {
        close();
        incremental.endTransaction();
        if (objects.isPending()) {
            objects.drainTo(this::deliver);
        }
        events.endTransaction();
        context.watermark().markDecoded(transaction.number(), hasEvents);
        context.watermark().markDecoded(replay.commit().number(), false);
        hasEvents = false;
    }

    /** The position at which the stream resumes, if that lies in this commit. */
    private @Nullable Position checkResumePoint(Commit commit) {
        Position from = context.from();
        if (from == null || from.transaction() != commit.number()) {
            return null;
        }
        WalPosition log = commit.log();
        if (from.salt1() != log.salt1() || from.salt2() != log.salt2() || from.frame() != log.frame()) {
            throw new StoreLostException(
                    context.store().name(),
                    "has another transaction %d than the position names".formatted(commit.number()));
        }
        return from;
    }

    private Transaction describe(Commit commit, Transaction.@Nullable Kind snapshot) {
        Transaction.Kind kind = snapshot != null
                ? snapshot
                : commit.kind() == Commit.Kind.CATCH_UP ? Transaction.Kind.CATCH_UP : Transaction.Kind.COMMIT;
        WalPosition log = commit.log();
        return new Transaction(
                context.cursor().id(),
                commit.number(),
                kind,
                commit.seenAtMillis(),
                log.salt1(),
                log.salt2(),
                log.frame());
    }

    @SuppressWarnings("ReferenceEquality") // The differ hands out one list until the schema changes.
    private void noteTables() throws IOException {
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
        if (followsSchema) {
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
                        || incremental.isPendingAfter(context.watermark().decoded()),
                work instanceof SnapshotStep snapshot ? snapshot.tablesLeft() : 0,
                guard == null ? Map.of() : guard.withheld());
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
        Image version = differ.image().with(pending == null ? replay.current() : replay.before());
        TableScan.forEach(version, differ.catalog(), table, rows);
    }

    Set<String> unhiddenColumns(String name) {
        Selection selection = context.options().filter().selection();
        return definitions(differ).stream()
                .filter(table -> Sql.foldCase(table.name()).equals(Sql.foldCase(name)))
                .flatMap(table -> table.columns().stream()
                        .filter(column -> guard == null
                                || (guard.sends(table, column)
                                        && selection.mask(table, column).isEmpty())))
                .map(Column::name)
                .collect(Collectors.toSet());
    }

    /** Null unless the page index is complete. */
    @Nullable
    KeptIndex keepIndex() {
        Differ.Index index = differ.keepIndex();
        Version version = pending != null || !differ.isIndexed() ? replay.before() : replay.current();
        return index == null ? null : new KeptIndex(context.cursor(), index, version);
    }

    void close() {
        work.close();
        work = BETWEEN_COMMITS;
    }
}
