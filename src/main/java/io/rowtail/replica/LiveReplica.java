package io.rowtail.replica;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.SchemaObject;
import io.rowtail.store.Position;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/**
 * A SQLite file that follows a stream. It commits only where the source has, together with its position, so its readers
 * see only states that the source has had. For one thread. After a failure, close it.
 */
public final class LiveReplica implements AutoCloseable {
    private static final int CACHE_KIB = 16 << 10;
    private static final int CACHE_KIB_AMONG_MANY = 256;

    private final int cacheKib;
    private final ReplicaPath path;
    private final List<String> filters;
    private final String subscription;
    private final Consumer<String> notices;
    /** The start of the first snapshot, which waits until the file's encoding is known. */
    private final List<Event> firstDefinitions = new ArrayList<>();

    private @Nullable ReplicaState state;
    private @Nullable ReplicaConnection db;
    private @Nullable ReplicaWriter writer;
    private @Nullable Path draft;
    private @Nullable Object fileKey;
    private String store = "";
    private String dataVersion = "";
    private boolean inTransaction;

    /**
     * Reads the replica's position, if it exists. Nothing is written yet.
     *
     * @param filters a digest of all that hides data from the stream, and then any that earlier releases had for the same
     * @param newSubscription names the store of a replica that does not exist yet
     * @param notices hears, once each, what is left out
     * @param isOneOfMany whether to keep SQLite's cache small enough for a process to have thousands
     */
    public LiveReplica(
            ReplicaPath path,
            List<String> filters,
            Supplier<String> newSubscription,
            Consumer<String> notices,
            boolean isOneOfMany) {
        cacheKib = isOneOfMany ? CACHE_KIB_AMONG_MANY : CACHE_KIB;
        this.path = path;
        Set<String> said = new HashSet<>();
        this.notices = notice -> {
            if (said.add(notice)) {
                notices.accept(notice);
            }
        };
        this.filters = filters;
        if (Files.exists(path.file())) {
            try {
                state = readState(connect(path.file()));
            } catch (SQLException | RuntimeException e) {
                close();
                throw e instanceof RowtailException known ? known : failure(e);
            }
        }
        subscription = state == null ? newSubscription.get() : state.subscription();
    }

    /** The name of the store that feeds this replica, wherever the file is moved. */
    public String subscription() {
        return subscription;
    }

    /** The end of the last transaction that is committed; null for a new replica, which needs a snapshot. */
    public @Nullable Position position() {
        return state == null ? null : state.position();
    }

    /**
     * Applies the stream's next events, with one commit for all the transactions that they complete. Without events, it
     * still notices another writer.
     */
    public void apply(List<Event> events) {
        int lastEnd = events.size() - 1;
        while (lastEnd >= 0 && !events.get(lastEnd).last()) {
            lastEnd--;
        }
        try {
            if (events.isEmpty() && state != null && !inTransaction && mayHaveBeenWritten()) {
                begin();
                commit(state.position());
            }
            for (int i = 0; i < events.size(); i++) {
                apply(events.get(i));
                if (i == lastEnd) {
                    commit(events.get(i).position());
                }
            }
        } catch (SQLException | IOException e) {
            throw failure(e);
        }
    }

    private void apply(Event event) throws SQLException, IOException {
        if (db == null) {
            firstDefinitions.add(event);
            if (event.section() > 0 || event.last()) {
                beginDraft();
            }
            return;
        }
        if (!inTransaction) {
            begin();
        }
        requireNonNull(writer).apply(event);
    }

    private void beginDraft() throws SQLException, IOException {
        Path file = path.newDraft(store);
        draft = file;
        ReplicaConnection fresh = new ReplicaConnection(file);
        db = fresh;
        for (Event event : firstDefinitions) {
            if (event.change() instanceof RowChange rows && ObjectRows.isOfObject(rows)) {
                SchemaObject object = ObjectRows.object(rows.row());
                if (object.type() == SchemaObject.Type.PRAGMA && object.name().equals(SchemaObject.ENCODING)) {
                    fresh.execute(object.sql());
                }
            }
        }
        fresh.configure(cacheKib);
        fresh.execute("PRAGMA journal_mode = MEMORY");
        fresh.execute("BEGIN");
        inTransaction = true;
        ReplicaState.createTables(fresh);
        writer = new ReplicaWriter(fresh, notices);
        for (Event event : firstDefinitions) {
            writer.apply(event);
        }
        firstDefinitions.clear();
    }

    /** Names the place that the stream comes from. Call it once that is open, and so is this process's alone. */
    public void attach(String storeName) {
        store = storeName;
    }

    private void begin() throws SQLException {
        ReplicaConnection open = requireNonNull(db);
        open.execute("BEGIN IMMEDIATE");
        inTransaction = true;
        if (mayHaveBeenWritten()) {
            dataVersion = open.text("PRAGMA data_version");
            ReplicaState expected = requireNonNull(state);
            if (writer == null) {
                writer = new ReplicaWriter(open, notices);
            }
            if (!readState(open).equals(expected) || !writer.matches(expected)) {
                throw writtenTo();
            }
        }
    }

    /** Another connection's checkpoint or VACUUM changes the version too, so only the content can tell for sure. */
    private boolean mayHaveBeenWritten() throws SQLException {
        if (!Objects.equals(fileKey, path.fileKey())) {
            throw new RowtailException(
                    "The replica %s has been moved, deleted or replaced. Start again.".formatted(path.file()));
        }
        return !dataVersion.equals(requireNonNull(db).text("PRAGMA data_version"));
    }

    private void commit(Position position) throws SQLException, IOException {
        ReplicaConnection open = requireNonNull(db);
        ReplicaWriter applied = requireNonNull(writer);
        applied.finish();
        ReplicaState next = new ReplicaState(
                ReplicaState.FORMAT, subscription, filters.get(0), position, applied.rowSum(), applied.schemaSum());
        next.write(open);
        open.execute("COMMIT");
        inTransaction = false;
        if (draft != null) {
            open.execute("PRAGMA journal_mode = WAL");
            open.close();
            path.publish(draft);
            draft = null;
            writer = null;
            connect(path.file());
        }
        state = next;
    }

    private ReplicaConnection connect(Path file) throws SQLException {
        ReplicaConnection open = new ReplicaConnection(file);
        db = open;
        fileKey = path.fileKey();
        open.configure(cacheKib);
        open.execute("PRAGMA journal_mode = WAL"); // A copy that VACUUM INTO made is not.
        return open;
    }

    private ReplicaState readState(ReplicaConnection open) throws SQLException {
        List<ReplicaState> found = ReplicaState.read(open);
        if (found.size() != 1) {
            throw writtenTo();
        }
        if (found.get(0).format() > ReplicaState.FORMAT) {
            throw new RowtailException(path.file() + " is from a newer Rowtail. Use that version.");
        }
        if (!filters.contains(found.get(0).filters())) {
            throw new RowtailException(
                    ("%s was made with other table lists, column lists or masks, or differed in having row filters,"
                                    + " and cannot follow such a change. Give the same options again, here and to any agent, or make a new replica.")
                            .formatted(path.file()));
        }
        return found.get(0);
    }

    private RowtailException writtenTo() {
        return new RowtailException(("Something else has written to the replica %s, so it no longer follows its source."
                        + " Save what you need from it, delete it, and start again. Have applications open it read-only.")
                .formatted(path.file()));
    }

    private RowtailException failure(Exception cause) {
        if (cause instanceof SQLException sql && sql.getErrorCode() == SQLiteErrorCode.SQLITE_CONSTRAINT.code) {
            return new RowtailException(
                    ("The replica %s cannot take rows that break their table's own constraints: %s. Mend what PRAGMA"
                                    + " integrity_check finds in the source, delete the replica, and start again.")
                            .formatted(path.file(), sql.getMessage()),
                    cause);
        }
        return new RowtailException(
                "Cannot write the replica %s: %s. Put that right and start again; nothing is lost."
                        .formatted(path.file(), cause),
                cause);
    }

    /** Discards a transaction or a first snapshot that is not complete. */
    @Override
    public void close() {
        try {
            if (db != null) {
                db.close();
            }
            if (draft != null) {
                Files.deleteIfExists(draft);
            }
        } catch (SQLException | IOException e) {
            throw failure(e);
        }
    }
}
