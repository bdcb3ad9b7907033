package io.rowtail.cli;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.capture.StoreNotes;
import io.rowtail.capture.WriteMode;
import io.rowtail.mapping.Names;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.threephase.ThreePhase;
import io.rowtail.threephase.table.Ledger;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Says whether capture will work, and what the connector would make of each table. It changes nothing. */
@Command(name = "doctor", description = "Check that a database can be captured, and show its topics, keys and types.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DoctorCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "DB", description = "The database file.")
    private Path database;

    @Option(names = "--topic-prefix", paramLabel = "PREFIX", description = "The connector's topic.prefix.")
    private String prefix = "<prefix>";

    @Option(names = "--state", paramLabel = "DIR", description = "Where the store will be, if not beside the database.")
    private @Nullable Path state;

    private boolean healthy = true;

    @Override
    public Integer call() {
        DatabaseInfo info = Databases.inspect(database);
        print("ok       %s is readable: %s, %d-byte pages, %s"
                .formatted(info.file(), Terminal.size(info.bytes()), info.pageSize(), info.encoding()));
        check(() -> {
            Databases.checkCapturable(database);
            return "It is on a local file system";
        });
        WriteMode mode = Databases.writeMode(database);
        print(describe(mode));
        check(() -> checkDisk(info));
        if (mode == WriteMode.WAL) {
            noteLeftoverLog(info.file());
        }
        checkTables(info);
        TypeReport types = new TypeReport(notes(info));
        info.tables().forEach(table -> describe(table, types));
        List<String> suggestions = types.suggestions();
        if (!suggestions.isEmpty()) {
            print("");
            print("Suggested settings. Check them against what your application means, as they rest on a sample:");
            suggestions.forEach(setting -> print("  " + setting));
        }
        print("");
        print(healthy ? "Capture will work." : "Capture will not work until the problems above are fixed.");
        return healthy ? 0 : 1;
    }

    private static String describe(WriteMode mode) {
        return switch (mode) {
            case WAL ->
                "ok       It is in WAL mode, so every commit arrives singly while the application keeps a connection open."
                        + " If it opens one for each request, a few can be merged";
            case ROLLBACK ->
                "ok       It uses a rollback journal. With journal_mode=DELETE, the default, every commit arrives singly. With"
                        + " MEMORY or OFF, the file is scanned for changes, and commits can be merged";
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

    /** By connector. */
    private Map<String, Map<String, String>> notes(DatabaseInfo info) {
        Map<String, Map<String, String>> notes = new TreeMap<>();
        try {
            notes.putAll(StoreNotes.in(state != null ? state : Databases.defaultStores(info.file())));
            if (info.tables().stream().anyMatch(table -> table.name().equals(Ledger.TABLE))) {
                notes.putAll(ThreePhase.notes(database));
            }
        } catch (RowtailException e) {
            print("note     The types that connectors have chosen are not shown. " + e.getMessage());
        }
        return notes;
    }

    private String checkDisk(DatabaseInfo info) {
        Path store = state != null ? state : Databases.defaultStore(database, "NAME");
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
            print(
                    ("NOTE     %s-wal holds %s of commits that the main file lacks, and no connection is seen to share it."
                                    + " The application was killed, or is using it without SQLite's usual locks. Never delete"
                                    + " it, and do not open the database with another program while the application runs. The"
                                    + " application's next clean close clears it.")
                            .formatted(file, Terminal.size(bytes)));
        }
    }

    private void checkTables(DatabaseInfo info) {
        info.refusals().forEach((name, reason) -> {
            boolean stops =
                    info.tables().stream().anyMatch(table -> table.name().equals(name) && !table.shadow());
            healthy &= !stops;
            print((stops ? "PROBLEM  " : "NOTE     ") + reason);
        });
        info.doubts().forEach(doubt -> print("NOTE     " + doubt));
    }

    private void check(Supplier<String> check) {
        try {
            print("ok       " + check.get());
        } catch (RowtailException e) {
            healthy = false;
            print("PROBLEM  " + e.getMessage());
        }
    }

    private void describe(Table table, TypeReport types) {
        if (!table.isReadable()) {
            return;
        }
        print("");
        if (table.shadow()) {
            String what = table.isFullText()
                    ? "is a full-text table"
                    : "holds the data of a virtual table, an index or a tool";
            print("%s  %s, and is captured only when named".formatted(table.name(), what));
            return;
        }
        String key = table.key().isEmpty()
                ? Names.ROWID + " (no primary key: VACUUM may renumber the rows)"
                : table.key().stream().map(Column::name).collect(joining(", "));
        print("%s  topic %s  key %s".formatted(table.name(), Names.topic(prefix, ".", table.name()), key));
        types.describe(table, Databases.sample(database, table.name(), TypeChoice.SAMPLE_ROWS))
                .forEach(this::print);
    }

    private void print(String line) {
        spec.commandLine().getOut().println(Terminal.printable(line));
    }
}
