package io.rowtail.threephase.stream;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.decoding.EventAssembler;
import io.rowtail.capture.decoding.Spellings;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.diff.Change;
import io.rowtail.diff.SchemaChange;
import io.rowtail.schema.Definitions;
import io.rowtail.schema.Table;
import io.rowtail.selection.KeyChanges;
import io.rowtail.store.Position;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.LedgerState.Step;
import io.rowtail.threephase.table.PhaseColumns;
import io.rowtail.threephase.table.PhaseScan;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads one changeset or snapshot as the events of one transaction, which are the same each time until it is completed.
 * Section 0 has a snapshot's table definitions, and then there is one for each table, delivered or not.
 */
final class TransactionReader {
    private sealed interface Phase {}

    private record Scanning(PhaseScan scan) implements Phase {}

    private enum Idle implements Phase {
        BEFORE_SECTION,
        DONE
    }

    private final SourceDatabase source;
    private final ChangeFilter filter;
    private final PhasedHiding hiding;
    private final Runnable checkCursor;
    private final Spellings spellings;
    private final UUID content;
    private final Map<String, String> snapshot;
    private final Transaction transaction;
    private final EventAssembler events;
    private final @Nullable Position resumeAt;

    private Phase phase;
    private int section;
    private boolean hasEvents;

    /** @param stored the reader's position, which may lie before this transaction */
    TransactionReader(
            SourceDatabase source,
            ChangeFilter filter,
            PhasedHiding hiding,
            ChangesetFeed.Ready ready,
            Runnable checkCursor,
            @Nullable Position stored) {
        this.source = source;
        this.filter = filter;
        this.hiding = hiding;
        this.checkCursor = checkCursor;
        spellings = ready.spellings();
        FeedProgress cursor = ready.cursor();
        content = cursor.content();
        snapshot = ready.open().snapshot();
        Transaction.Kind kind = snapshot.isEmpty() ? Transaction.Kind.COMMIT : Transaction.Kind.SNAPSHOT;
        // There is no log, so salts and frame are 0.
        transaction = new Transaction(
                cursor.feed(), cursor.number(), kind, ready.open().atMillis(), 0, 0, 0);
        events = new EventAssembler(filter);
        resumeAt = holds(stored) ? stored : null;
        phase = resumeAt != null && resumeAt.endsTransaction() ? Idle.DONE : Idle.BEFORE_SECTION;
        // A changeset is read again from its start, because its events are counted.
        section = resumeAt != null && isSnapshot() ? resumeAt.section() : 0;
    }

    boolean isSnapshot() {
        return !snapshot.isEmpty();
    }

    int snapshotTablesLeft() {
        return Math.max(0, snapshot.size() - Math.max(0, section - 1));
    }

    long skipped() {
        return events.skipped();
    }

    boolean holds(@Nullable Position position) {
        return position != null
                && position.store().equals(transaction.store())
                && position.transaction() == transaction.number();
    }

    /** Whether every event has been read. */
    boolean isDone() {
        return phase == Idle.DONE && events.isEmpty();
    }

    /** Whether every event that has been read lies before the position. */
    boolean isCoveredBy(@Nullable Position position) {
        return !hasEvents || (position != null && holds(position) && position.endsTransaction());
    }

    /**
     * The next events, a few MiB at most. There may be none although it is not done.
     *
     * @throws FeedLostException if they are no longer there
     * @throws ConflictException.Locked if the call has to be repeated
     */
    List<Event> read(int maxEvents) {
        if (events.isEmpty()) {
            advance();
        }
        return events.take(maxEvents);
    }

    private void advance() {
        if (phase instanceof Scanning scanning) {
            scanning.scan.next().forEach(found -> add(found.change(), found.index()));
            if (scanning.scan.done()) {
                phase = Idle.BEFORE_SECTION;
                section++;
            }
        } else if (phase == Idle.BEFORE_SECTION) {
            hiding.review();
            phase = source.database().read(this::beginSection);
        }
    }

    private Phase beginSection() {
        LedgerState state = check();
        List<String> names = isSnapshot() ? List.copyOf(snapshot.keySet()) : state.tables();
        if (section > names.size()) {
            events.endTransaction();
            return Idle.DONE;
        }
        PhasedTable table = section == 0 ? null : delivered(names.get(section - 1));
        if (table != null) {
            long firstIndex = resumeAt != null && resumeAt.section() == section ? resumeAt.index() : 0;
            return new Scanning(
                    isSnapshot()
                            ? PhaseScan.snapshot(source, table, this::check, firstIndex)
                            : PhaseScan.changesWithMoves(
                                    source, table, this::check, new KeyChanges(filter.selection())::inUpdate));
        }
        if (section == 0) {
            addDefinitions();
        }
        section++;
        return Idle.BEFORE_SECTION;
    }

    private void addDefinitions() {
        int index = 0;
        for (var entry : snapshot.entrySet()) {
            PhasedTable table = delivered(entry.getKey());
            if (table != null) {
                Table former = entry.getValue().isEmpty()
                        ? null
                        : PhaseColumns.logical(Definitions.table(entry.getKey(), entry.getValue()));
                add(new SchemaChange(former, table.table()), index);
            }
            index++;
        }
    }

    private void add(Change change, long index) {
        Change shown = hiding.show(change);
        hasEvents |= shown != null && events.add(transaction, spellings.respell(shown), section, index, resumeAt);
    }

    private @Nullable PhasedTable delivered(String name) {
        PhasedTable table = source.catalog().tables().get(name);
        return table != null && filter.tables().test(table.table()) ? table : null;
    }

    private LedgerState check() {
        checkCursor.run();
        hiding.checkReviewed();
        LedgerState state = source.state();
        boolean intact = isSnapshot()
                ? state.stable().equals(content)
                : state.step() == Step.SEALED && state.content().equals(content);
        if (!intact) {
            throw FeedLostException.taken(source.database().file());
        }
        return state;
    }
}
