package io.rowtail.threephase.stream;

import static java.util.stream.Collectors.toSet;

import io.rowtail.RowtailException;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.decoding.Spellings;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.Ledger;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.LedgerState.Step;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which snapshot or changeset one reader gets next, and keeps its {@link FeedProgress} in the database. No call
 * does more than a turn of work. One that meets a lock throws {@link ConflictException.Locked}, and can be repeated. For one thread at a time.
 */
final class ChangesetFeed {
    /** What a step has led to. */
    sealed interface Outcome {}

    /** The same transaction comes again until it is completed. */
    record Ready(FeedProgress cursor, FeedProgress.Open open, Spellings spellings) implements Outcome {}

    enum NotReady implements Outcome {
        /** There is more to do, once the application has had its turn. */
        BUSY,
        IDLE
    }

    private final SourceDatabase source;
    private final String reader;
    private final StreamOptions options;
    private final @Nullable Object fileKey;
    private final Spellings spellings;
    private FeedProgress cursor;
    private List<Table> tables = List.of();

    /**
     * Writes the feed's place into the database, and asks for the snapshots that the options want. A feed that has had
     * a position starts afresh if the reader has none, which loses nothing: the changes that it owes are still in the
     * tables, and follow the snapshot.
     *
     * @param reader the name under which the database remembers the feed
     * @throws FeedLostException if the position is not one of this feed's
     */
    ChangesetFeed(SourceDatabase source, String reader, StreamOptions options) {
        Position kept = options.start().position();
        this.reader = reader;
        this.source = source;
        this.options = options;
        fileKey = fileKey();
        source.prepare();
        try (Transaction transaction = source.database().write()) {
            FeedProgress found = FeedProgress.read(source.ledger(), reader);
            if (options.start().afresh() == StreamOptions.Afresh.ALWAYS
                    || (kept == null && (found == null || found.stored() > 0))) {
                found = FeedProgress.fresh(
                        found == null ? 0 : found.number(), source.state().stable());
            } else if (found == null || (kept != null && !fits(kept, found))) {
                throw FeedLostException.unknownPosition(source.database().file());
            }
            // A table that is left out misses changes, so it needs a snapshot if it comes back.
            Map<String, String> known = new TreeMap<>(found.known());
            known.keySet().retainAll(definitions().keySet());
            spellings = new Spellings(notes().get(Spellings.NOTE));
            noteSpellings(found.known().keySet(), known.keySet());
            cursor = found.knowing(known);
            cursor.write(source.ledger(), reader);
            transaction.commit();
        }

        if (options.snapshot == CaptureOptions.Snapshot.ALWAYS) {
            snapshot(table -> true, cursor.request());
        }
        if (options.snapshotRequest != null && !options.snapshotRequest.equals(cursor.request())) {
            snapshot(options.requestedTables(), options.snapshotRequest);
        }
    }

    private static boolean fits(Position kept, FeedProgress cursor) {
        return kept.store().equals(cursor.feed())
                && kept.transaction() >= cursor.stored()
                && kept.transaction() <= cursor.number();
    }

    /**
     * Takes one step.
     *
     * @throws FeedLostException if changes have gone past this feed
     */
    Outcome next() {
        if (cursor.open() == null && !step()) {
            return NotReady.IDLE;
        }
        FeedProgress.Open open = cursor.open();
        return open == null ? NotReady.BUSY : new Ready(cursor, open, spellings);
    }

    /**
     * Ends the open transaction, which lets the next steps clean it up. Call it only once all of it is safe.
     *
     * @param positionKept whether the reader has kept a position in it; one that had nothing for the reader needs none
     */
    void complete(boolean positionKept) {
        save(cursor.complete(positionKept));
    }

    /** The tables that are delivered, as they were last seen. */
    List<Table> tables() {
        return tables;
    }

    Map<String, String> notes() {
        return source.ledger().get(notesSection());
    }

    void putNotes(Map<String, String> notes) {
        try (Transaction transaction = source.database().write()) {
            source.ledger().put(notesSection(), notes);
            transaction.commit();
        }
    }

    /** Returns false if there was nothing to do. */
    private boolean step() {
        source.database().read(this::checkCursor);
        LedgerState state = source.prepare();
        if (state.step() != Step.SETTLED && state.content().equals(cursor.content())) {
            source.settle(state);
            return true;
        }
        if (!state.stable().equals(cursor.content())) {
            throw FeedLostException.taken(source.database().file());
        }
        Map<String, String> definitions = source.database().read(this::definitions);
        boolean wantsSnapshots = options.snapshot != CaptureOptions.Snapshot.NEVER;
        Map<String, String> snapshot = new TreeMap<>();
        definitions.forEach((name, definition) -> {
            String known = cursor.known().getOrDefault(name, "");
            if (cursor.owed().contains(name) || (wantsSnapshots && !definition.equals(known))) {
                snapshot.put(name, sqlOf(definition).equals(sqlOf(known)) ? "" : sqlOf(known));
            }
        });
        if (!snapshot.isEmpty()) {
            save(cursor.knowing(definitions).begin(cursor.content(), snapshot));
        } else if (!definitions.equals(cursor.known())) {
            save(cursor.knowing(definitions));
        } else if (state.step() == Step.SEALED) {
            save(cursor.begin(state.content(), Map.of()));
        } else if (source.hasWork()) {
            source.seal();
        } else {
            return false;
        }
        return true;
    }

    /** Asks for a snapshot of some tables. */
    void owe(Predicate<Table> which) {
        if (tables.stream().anyMatch(which)) {
            snapshot(which, cursor.request());
        }
    }

    private void snapshot(Predicate<Table> which, String request) {
        save(cursor.owing(tables.stream().filter(which).map(Table::name).collect(toSet()), request));
    }

    /** Looks at the tables again. Call inside a transaction. */
    private Map<String, String> definitions() {
        List<PhasedTable> delivered = source.catalog().tables().values().stream()
                .filter(table -> options.filter().tables().test(table.table()))
                .toList();
        tables = delivered.stream().map(PhasedTable::table).toList();
        Map<String, String> definitions = new TreeMap<>();
        delivered.forEach(table -> definitions.put(
                table.table().name(), table.identity() + " " + table.table().sql()));
        return definitions;
    }

    private static String sqlOf(String definition) {
        return definition.substring(definition.indexOf(' ') + 1);
    }

    private void save(FeedProgress next) {
        try (Transaction transaction = source.database().write()) {
            checkCursor();
            noteSpellings(cursor.known().keySet(), next.known().keySet());
            next.write(source.ledger(), reader);
            transaction.commit();
        }
        cursor = next;
    }

    /** Call inside a transaction. */
    private void noteSpellings(Set<String> before, Set<String> after) {
        if (spellings.follow(before, after)) {
            source.ledger().put(notesSection(), Map.of(Spellings.NOTE, spellings.note()));
        }
    }

    /** Notices a second reader of the same name, and a restore from backup. Call inside a transaction. */
    FeedProgress checkCursor() {
        Path file = source.database().file();
        if (!Objects.equals(fileKey, fileKey())) {
            throw new ConflictException("%s has been replaced.".formatted(file));
        }
        FeedProgress found = source.ledger().exists() ? FeedProgress.read(source.ledger(), reader) : null;
        if (found == null || found.number() < cursor.number()) {
            throw FeedLostException.unknownPosition(file);
        }
        if (!found.equals(cursor)) {
            throw new ConflictException("Another reader named %s is following %s.".formatted(reader, file));
        }
        return found;
    }

    private @Nullable Object fileKey() {
        Path file = source.database().file();
        try {
            return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
        } catch (IOException e) {
            throw new RowtailException("%s is gone or out of reach. Put it back.".formatted(file), e);
        }
    }

    private String notesSection() {
        return Ledger.NOTES_OF + reader;
    }
}
