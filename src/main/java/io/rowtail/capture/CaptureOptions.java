package io.rowtail.capture;

import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.diff.Change;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link Capture}, which copies them when it opens. Each setter returns this object. */
public final class CaptureOptions {
    public static final long DEFAULT_JOURNAL_LIMIT_BYTES = StoreOptions.DEFAULT_JOURNAL_LIMIT_BYTES;
    public static final long DEFAULT_DISK_RESERVE_BYTES = StoreOptions.DEFAULT_DISK_RESERVE_BYTES;

    /** When tables' existing rows are delivered. */
    public enum Snapshot {
        NEVER,
        /** Once: with a new store, and later for each table that {@link #tables} newly admits. */
        INITIAL,
        /** At every start, after the changes that are still owed. */
        ALWAYS
    }

    private @Nullable Path store;
    private StreamOptions stream = new StreamOptions().withSnapshot(Snapshot.NEVER);
    private Predicate<Table> tables = table -> !table.shadow();
    private Predicate<Change> changes = change -> true;
    private boolean callerKeepsPosition;
    private @Nullable Position position;
    private boolean afresh;

    private Predicate<Table> requestedTables = table -> false;
    private long journalLimitBytes = DEFAULT_JOURNAL_LIMIT_BYTES;
    private long diskReserveBytes = DEFAULT_DISK_RESERVE_BYTES;
    private boolean keepOpen;
    private Runnable wakeUp = () -> {};
    private Consumer<String> warnings = warning -> {};

    /** The store's directory, which is created if need be and must hold nothing else. Without one the store is temporary and nothing resumes. */
    public CaptureOptions store(Path directory) {
        store = directory;
        return this;
    }

    /** The default is {@link Snapshot#NEVER}. */
    public CaptureOptions snapshot(Snapshot when) {
        stream = stream.withSnapshot(when);
        return this;
    }

    /** Which tables to capture. The default is all that are not {@link Table#shadow}. Of a full-text table and its content table, only the latter is captured if both pass. */
    public CaptureOptions tables(Predicate<Table> filter) {
        tables = filter;
        return this;
    }

    /** Which changes of those tables to deliver; the others need no acknowledgement. A snapshot's rows always go. */
    public CaptureOptions changes(Predicate<Change> filter) {
        changes = filter;
        return this;
    }

    /**
     * For callers that keep the position themselves; by default the store's own last acknowledgement counts. Null
     * says that none is kept: a store that has had an acknowledgement then starts afresh, and one that has not
     * delivers everything again.
     */
    public CaptureOptions resumeFrom(@Nullable Position kept) {
        callerKeepsPosition = true;
        position = kept;
        return this;
    }

    /** Discards whatever the store holds, and any position. Rows deleted meanwhile are not reported. */
    public CaptureOptions startAfresh() {
        afresh = true;
        return this;
    }

    /** Snapshots some captured tables again, once for each new {@code request} text. */
    public CaptureOptions snapshotAgain(String request, Predicate<Table> filter) {
        stream.snapshotRequest = request;
        requestedTables = filter;
        return this;
    }

    /** Past this much unacknowledged journal, the capture lets go of the database and catches up later. */
    public CaptureOptions journalLimitBytes(long bytes) {
        journalLimitBytes = bytes;
        return this;
    }

    /** The free space to leave on the store's disk. */
    public CaptureOptions diskReserveBytes(long bytes) {
        diskReserveBytes = bytes;
        return this;
    }

    /**
     * Whether to hold the database all the time, as a connection does. Then no commit is merged with another, however
     * quickly the application opens and closes it. But its last close no longer brings the main file up to date, so that
     * file must not be copied or replaced by itself.
     */
    public CaptureOptions keepOpen(boolean always) {
        keepOpen = always;
        return this;
    }

    /**
     * Runs whenever {@link Capture#poll} has something to do, so that one thread can serve many captures with a zero
     * timeout. It runs on any thread and must not block.
     */
    public CaptureOptions onWakeUp(Runnable listener) {
        wakeUp = listener;
        return this;
    }

    /** Hears, on any thread, of trouble that the capture handles by itself. */
    public CaptureOptions onWarning(Consumer<String> listener) {
        warnings = listener;
        return this;
    }

    /** @param signal runs before the caller's own listener */
    StreamOptions forStream(Runnable signal) {
        Runnable listener = wakeUp;
        Afresh discards = afresh ? Afresh.ALWAYS : callerKeepsPosition ? Afresh.IF_POSITION_IS_LOST : Afresh.NEVER;
        return stream.filtered(ChangeFilter.of(tables, changes), requestedTables)
                .from(new StreamOptions.Start(callerKeepsPosition, position, discards), () -> {
                    signal.run();
                    listener.run();
                });
    }

    StoreOptions forStore() {
        return new StoreOptions(store, journalLimitBytes, diskReserveBytes, keepOpen, warnings);
    }
}
