package io.rowtail.cli.doctor;

import io.rowtail.RowtailException;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.capture.WriteMode;
import io.rowtail.cli.output.Terminal;
import io.rowtail.selection.Selection;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The doctor's checks of a database's file, which read no row. Each gives a line that starts with ok, NOTE or PROBLEM.
 *
 * @param state where the store will be, if not beside the database
 */
record FileChecks(@Nullable Path state, Selection selection, Consumer<String> out) {
    static final String OK = "ok       ";
    static final String PROBLEM = "PROBLEM  ";

    void run(DatabaseInfo info) {
        out.accept(OK
                + "%s is readable: %s, %d-byte pages, %s"
                        .formatted(info.file(), Terminal.size(info.bytes()), info.pageSize(), info.encoding()));
        check(() -> {
            Databases.checkCapturable(info.file());
            return "It is on a local file system";
        });
        WriteMode mode = Databases.writeMode(info.file());
        out.accept(describe(mode));
        check(() -> checkDisk(info));
        if (mode == WriteMode.WAL) {
            noteLeftoverLog(info.file());
        }
        info.refusals().forEach((name, reason) -> {
            boolean stops =
                    info.tables().stream().anyMatch(table -> table.name().equals(name) && selection.captures(table));
            out.accept((stops ? PROBLEM : "NOTE     ") + reason);
        });
        info.doubts().forEach(doubt -> out.accept("NOTE     " + doubt));
    }

    private static String describe(WriteMode mode) {
        return switch (mode) {
            case WAL ->
                "ok       It is in WAL mode, so every commit arrives singly while the application keeps a connection open."
                        + " If it opens one for each request, a few can be merged";
            case ROLLBACK ->
                "ok       It uses a rollback journal. With journal_mode=DELETE, the default, commits usually arrive singly."
                        + " In the other modes the file is scanned for changes, and commits can be merged";
            case ROLLBACK_REUSED ->
                "NOTE     Its journal is reused, as with journal_mode=TRUNCATE or PERSIST, or locking_mode=EXCLUSIVE. The"
                        + " file is scanned for changes while the application pauses, and commits can be merged";
            case WAL_EXCLUSIVE ->
                "NOTE     The application has it locked exclusively in WAL mode. No change arrives until it closes the"
                        + " database. For a live stream, have it use locking_mode=NORMAL and the default VFS";
            case ROLLBACK_EXCLUSIVE ->
                "NOTE     The application has it locked exclusively, and no journal shows what is committed. It is"
                        + " followed from its next commit if that has a journal. Otherwise no change arrives until it closes";
        };
    }

    private String checkDisk(DatabaseInfo info) {
        Path store = state != null ? state : Databases.defaultStore(info.file(), "NAME");
        long free = Databases.checkStore(store);
        long needed = info.bytes() + CaptureOptions.DEFAULT_DISK_RESERVE_BYTES;
        String room =
                "needs %s (a copy and a reserve) of the %s free".formatted(Terminal.size(needed), Terminal.size(free));
        if (free < needed) {
            throw new RowtailException("The store %s %s. Make room, or put it on another disk.".formatted(store, room));
        }
        return "The store %s %s, and up to %s more while changes wait"
                .formatted(store, room, Terminal.size(CaptureOptions.DEFAULT_JOURNAL_LIMIT_BYTES));
    }

    private void noteLeftoverLog(Path file) {
        long bytes = Databases.leftoverLogBytes(file);
        if (bytes > 0) {
            out.accept(
                    ("NOTE     %s-wal holds %s of commits that the main file lacks, and no connection is seen to share it."
                                    + " The application was killed, or is using it without SQLite's usual locks. Never delete"
                                    + " it, and do not open the database with another program while the application runs. The"
                                    + " application's next clean close clears it.")
                            .formatted(file, Terminal.size(bytes)));
        }
    }

    private void check(Supplier<String> check) {
        try {
            out.accept(OK + check.get());
        } catch (RowtailException e) {
            out.accept(PROBLEM + e.getMessage());
        }
    }
}
