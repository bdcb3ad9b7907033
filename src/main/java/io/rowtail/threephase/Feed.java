package io.rowtail.threephase;

import static java.util.stream.Collectors.toSet;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import io.rowtail.threephase.Database.Transaction;
import io.rowtail.threephase.State.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A database's snapshots and changesets as whole rows, one {@link Parcel} at a time, for a reader that keeps its own
 * position. No call does more than a turn of work. For one thread at a time.
 *
 * <p>After a {@link TryAgainException}, close it and open it again.
 */
public final class Feed implements AutoCloseable {
    /** How long to leave the database to the application after a step that gave no parcel. */
    public static final Duration PAUSE = Pace.POLITE.pause();

    /** Short, since the reader's thread has other work, and the step is simply tried again. */
    private static final Duration PATIENCE = Duration.ofMillis(50);

    /** Where a reader has kept its position: in this parcel of this feed. */
    public record Kept(UUID feed, long number) {}

    private final Source source;
    private final FeedOptions options;
    private final @Nullable Object fileKey;
    private Cursor cursor;
    private List<Table> tables = List.of();
    private boolean busy;

    private Feed(Source source, FeedOptions options, @Nullable Kept kept, boolean afresh) {
        this.source = source;
        this.options = options;
        fileKey = fileKey();
        source.prepare();
        try (Transaction transaction = source.database.write()) {
            Cursor found = Cursor.read(source.ledger, options.reader());
            if (afresh || (kept == null && (found == null || found.stored() > 0))) {
                found = Cursor.fresh(
                        found == null ? 0 : found.number(), source.state().stable());
            } else if (found == null || (kept != null && !fits(kept, found))) {
                throw GapException.unknownPosition(source.database.file());
            }
            // A table that is left out misses changes, so it needs a snapshot if it comes back.
            Map<String, String> known = new TreeMap<>(found.known());
            known.keySet().retainAll(definitions().keySet());
            cursor = found.knowing(known);
            cursor.write(source.ledger, options.reader());
            transaction.commit();
        }
    }

    /**
     * Opens the feed, which writes its place into the database.
     *
     * @param kept null if the reader has no position: a feed that has had one then starts afresh
     * @param afresh whether to forget how far the feed has come
     * @throws GapException if the position is not one of this feed's
     */
    public static Feed open(Path file, FeedOptions options, @Nullable Kept kept, boolean afresh) {
        Database database = new Database(file, PATIENCE);
        try {
            return new Feed(new Source(database, Pace.POLITE), options, kept, afresh);
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    private static boolean fits(Kept kept, Cursor cursor) {
        return kept.feed().equals(cursor.feed())
                && kept.number() >= cursor.stored()
                && kept.number() <= cursor.number();
    }

    /** Asks for a snapshot of some tables. */
    public void snapshot(Predicate<Table> which) {
        snapshot(which, cursor.request());
    }

    /** The same, but once only for each new {@code request}. */
    public void snapshotOnce(String request, Predicate<Table> which) {
        if (!request.equals(cursor.request())) {
            snapshot(which, request);
        }
    }

    /**
     * Takes one step, and returns the parcel if one is open. The same one comes again until it is completed.
     *
     * @throws GapException if changes have gone past this feed
     */
    public @Nullable Parcel next() {
        busy = true;
        try {
            if (cursor.open() == null) {
                step();
            }
        } catch (TryAgainException.Locked e) {
            return null;
        }
        Cursor.Open open = cursor.open();
        return open == null ? null : new Parcel(source, options, cursor, open, this::checkCursor);
    }

    /** Whether {@link #next} last found nothing at all to do. */
    public boolean isIdle() {
        return !busy;
    }

    /**
     * Ends the open parcel, which lets the next steps clean it up. Call it only once all of it is safe.
     *
     * @param positionKept whether the reader has kept a position in it; one that had nothing for the reader needs none
     * @return false if the database was locked, and the call must be repeated
     */
    public boolean complete(boolean positionKept) {
        try {
            save(cursor.complete(positionKept));
            return true;
        } catch (TryAgainException.Locked e) {
            return false;
        }
    }

    /** The tables that are delivered, as they were last seen. */
    public List<Table> tables() {
        return tables;
    }

    /** Some stable rows of a table. */
    public List<Row> sample(String table, int limit) {
        PhasedTable found = source.database.read(() -> source.catalog.tables().get(table));
        return found == null
                ? List.of()
                : Scan.snapshot(source, found, () -> {}, 0).next().stream()
                        .limit(limit)
                        .map(item -> item.change().row())
                        .toList();
    }

    /** The reader's own notes in the database. */
    public Map<String, String> notes() {
        return source.ledger.get(notesSection());
    }

    public void putNotes(Map<String, String> notes) {
        try (Transaction transaction = source.database.write()) {
            source.ledger.put(notesSection(), notes);
            transaction.commit();
        }
    }

    @Override
    public void close() {
        source.database.close();
    }

    private void step() {
        source.database.read(this::checkCursor);
        State state = source.prepare();
        if (state.step() != Step.SETTLED && state.content().equals(cursor.content())) {
            source.settle(state);
            return;
        }
        if (!state.stable().equals(cursor.content())) {
            throw GapException.taken(source.database.file());
        }
        Map<String, String> definitions = source.database.read(this::definitions);
        Map<String, String> snapshot = new TreeMap<>();
        definitions.forEach((name, definition) -> {
            String known = cursor.known().getOrDefault(name, "");
            if (cursor.owed().contains(name) || (options.snapshots() && !definition.equals(known))) {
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
            busy = false;
        }
    }

    private void snapshot(Predicate<Table> which, String request) {
        save(cursor.owing(tables.stream().filter(which).map(Table::name).collect(toSet()), request));
    }

    /** Looks at the tables again. Call inside a transaction. */
    private Map<String, String> definitions() {
        List<PhasedTable> delivered = source.catalog.tables().values().stream()
                .filter(table -> options.tables().test(table.table()))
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

    private void save(Cursor next) {
        try (Transaction transaction = source.database.write()) {
            checkCursor();
            next.write(source.ledger, options.reader());
            transaction.commit();
        }
        cursor = next;
    }

    /** Notices a second reader of the same name, and a restore from backup. Call inside a transaction. */
    private Cursor checkCursor() {
        Path file = source.database.file();
        if (!Objects.equals(fileKey, fileKey())) {
            throw new TryAgainException("%s has been replaced.".formatted(file));
        }
        Cursor found = source.ledger.exists() ? Cursor.read(source.ledger, options.reader()) : null;
        if (found == null || found.number() < cursor.number()) {
            throw GapException.unknownPosition(file);
        }
        if (!found.equals(cursor)) {
            throw new TryAgainException("Another reader named %s is following %s.".formatted(options.reader(), file));
        }
        return found;
    }

    private @Nullable Object fileKey() {
        Path file = source.database.file();
        try {
            return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
        } catch (IOException e) {
            throw new RowtailException("%s is gone or out of reach. Put it back.".formatted(file), e);
        }
    }

    private String notesSection() {
        return "notes of " + options.reader();
    }
}
