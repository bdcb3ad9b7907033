package io.rowtail.capture;

import io.rowtail.RowtailException;
import io.rowtail.capture.engine.LiveRows;
import io.rowtail.capture.engine.StableReading;
import io.rowtail.capture.inspection.DatabaseDiff;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.diff.Change;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.live.FrozenDatabase;
import io.rowtail.live.LiveDatabase;
import io.rowtail.live.OpenFiles;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.store.DirectoryDisk;
import io.rowtail.support.Names;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Looks at databases without following them. All of it is safe beside the application and a running {@link Capture}, and
 * throws a {@link RowtailException} of one sentence for a file that cannot be used.
 */
public final class Databases {
    /** See {@link #reserve}. */
    public interface Reservation extends AutoCloseable {
        @Override
        void close();
    }

    private Databases() {}

    /** The real path of a database file that this account can read. Does not open it. */
    public static Path locate(Path database) {
        return OpenFiles.locate(database);
    }

    /** Describes a database in any journal mode. */
    public static DatabaseInfo inspect(Path database) {
        Path file = locate(database);
        return StableReading.brief(file, pages -> {
            LiveRows rows = LiveRows.of(pages);
            Catalog catalog = rows.catalog();
            List<Table> tables =
                    catalog.tables().stream().map(Catalog.Entry::table).toList();
            return new DatabaseInfo(
                    file,
                    pages.pageCount() > 0
                            && DatabaseHeader.parse(pages.page(1), pages.name()).wal(),
                    pages.pageSize(),
                    (long) pages.pageCount() * pages.pageSize(),
                    rows.image().encoding(),
                    tables,
                    catalog.refusals(),
                    catalog.doubts(table -> true));
        });
    }

    /** Describes a database, if it is on a local file system. */
    public static DatabaseInfo checkCapturable(Path database) {
        try (LiveDatabase live = LiveDatabase.open(database)) {
            live.checkIsDatabase();
            return inspect(live.path());
        }
    }

    /** Looks at how a database is being written right now. */
    public static WriteMode writeMode(Path database) {
        try (LiveDatabase live = LiveDatabase.open(database)) {
            if (live.isWal()) {
                return live.hasExclusiveLog() ? WriteMode.WAL_EXCLUSIVE : WriteMode.WAL;
            }
            return live.reusesJournal()
                    ? WriteMode.ROLLBACK_REUSED
                    : live.isLockedExclusively() ? WriteMode.ROLLBACK_EXCLUSIVE : WriteMode.ROLLBACK;
        }
    }

    /**
     * The size of the commits in a {@code -wal} file that no connection is known to share. Either the last connection was
     * killed, or the application uses the file without SQLite's usual locks. The main file alone lacks those commits.
     */
    public static long leftoverLogBytes(Path database) {
        try (FrozenDatabase frozen = FrozenDatabase.glance(database)) {
            return frozen.leftoverBytes();
        }
    }

    /** Passes on the changes that lead from one database to another, in any journal modes, as if one commit made them. */
    public static void diff(Path before, Path after, Predicate<Table> tables, Consumer<Change> changes) {
        DatabaseDiff.run(before, after, ChangeFilter.of(tables, change -> true), changes);
    }

    /** {@code .<file>-rowtail/<name>} beside the database's real path, with the name escaped into one path element. */
    public static Path defaultStore(Path database, String name) {
        return defaultStores(locate(database)).resolve(Names.flatten(name));
    }

    /** The folder of those stores, for the real path of a database that need not exist. */
    public static Path defaultStores(Path file) {
        return DatabaseGlob.storesOf(file);
    }

    /** Checks that a store could be kept in a directory, without creating it, and returns the free bytes on its disk. */
    public static long checkStore(Path directory) {
        return DirectoryDisk.checkUsable(directory).toFile().getUsableSpace();
    }

    /**
     * Keep this open while the process has its own SQLite connection to the file. POSIX locks belong to the process, so
     * meanwhile this package refuses the file, and this method refuses one that is being read or captured.
     */
    public static Reservation reserve(Path database) {
        Runnable release = OpenFiles.reserve(database);
        AtomicBoolean isReserved = new AtomicBoolean(true);
        return () -> {
            if (isReserved.getAndSet(false)) {
                release.run();
            }
        };
    }
}
