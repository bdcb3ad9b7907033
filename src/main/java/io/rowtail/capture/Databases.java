package io.rowtail.capture;

import io.rowtail.RowtailException;
import io.rowtail.diff.Change;
import io.rowtail.diff.DiffScope;
import io.rowtail.diff.Differ;
import io.rowtail.diff.Row;
import io.rowtail.diff.SpillSpace;
import io.rowtail.diff.TableScan;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.live.FrozenDatabase;
import io.rowtail.live.LiveDatabase;
import io.rowtail.live.OpenFiles;
import io.rowtail.mapping.Names;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.store.DirectoryDisk;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Looks at databases without following them. All of it is safe beside a running {@link Capture}, creates no file beside
 * a database, and throws a {@link RowtailException} of one sentence for a file that cannot be used.
 */
public final class Databases {
    private static final int CHUNK_BYTES = 256 << 10;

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
        return FrozenDatabase.read(database, frozen -> {
            Image image = Image.of(frozen);
            Catalog catalog = catalog(image);
            List<Table> tables =
                    catalog.tables().values().stream().map(Catalog.Entry::table).toList();
            long bytes = (long) frozen.pageCount() * frozen.pageSize();
            return new DatabaseInfo(
                    frozen.path(),
                    frozen.isWal(),
                    frozen.pageSize(),
                    bytes,
                    image.encoding(),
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
        boolean wal = FrozenDatabase.read(database, FrozenDatabase::isWal);
        try (LiveDatabase live = LiveDatabase.open(database)) {
            if (wal) {
                return live.isLockedExclusively() ? WriteMode.WAL_EXCLUSIVE : WriteMode.WAL;
            }
            return live.reusesJournal()
                    ? WriteMode.ROLLBACK_REUSED
                    : live.isLockedExclusively() ? WriteMode.ROLLBACK_EXCLUSIVE : WriteMode.ROLLBACK;
        }
    }

    /**
     * The size of the commits in a {@code -wal} file that no connection is known to share. The main file lacks them until
     * SQLite next opens and closes the database.
     */
    public static long leftoverLogBytes(Path database) {
        return FrozenDatabase.read(database, FrozenDatabase::leftoverBytes);
    }

    /** Refuses a choice of tables that has a full-text table and its content table, of which only one would be sent. */
    public static void checkChoice(List<Table> chosen) {
        for (Table table : chosen) {
            String content = table.name() + "_content";
            if (table.isFullText()
                    && chosen.stream().anyMatch(other -> other.name().equals(content))) {
                throw new RowtailException("%s holds the rows of the full-text table %s. Name only one of the two."
                        .formatted(content, table.name()));
            }
        }
    }

    /** Up to {@code limit} rows, spread over a table; none if there is no such table. */
    public static List<Row> sample(Path database, String table, int limit) {
        return FrozenDatabase.read(database, frozen -> {
            Image image = Image.of(frozen);
            Catalog.Entry entry = catalog(image).tables().get(table);
            return entry == null || !entry.table().isReadable() ? List.of() : TableScan.sample(image, entry, limit);
        });
    }

    private static Catalog catalog(Image image) {
        return Catalog.empty(Engine.SHARED.layouts()).next(image);
    }

    /** Passes on the changes that lead from one database to another, in any journal modes, as if one commit made them. */
    public static void diff(Path before, Path after, Predicate<Table> tables, Consumer<Change> changes) {
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        SpillSpace spill =
                new SpillSpace(temporary, CaptureOptions.DEFAULT_DISK_RESERVE_BYTES, Engine.SHARED.sortBudget());
        try (FrozenDatabase old = FrozenDatabase.open(before);
                FrozenDatabase fresh = FrozenDatabase.open(after)) {
            CompletableFuture<PageList> changed = CompletableFuture.supplyAsync(() -> differingPages(old, fresh));
            try {
                Differ differ = new Differ(old, DiffScope.of(tables), spill, Engine.SHARED.layouts());
                differ.index().finish();
                differ.next(old, fresh, changed.join(), (change, section, index) -> changes.accept(change))
                        .finish();
            } catch (CompletionException e) {
                throw e.getCause() instanceof RuntimeException cause ? cause : e;
            } finally {
                changed.exceptionally(failure -> new PageList()).join();
                old.checkUnchanged();
                fresh.checkUnchanged();
            }
        }
    }

    private static PageList differingPages(FrozenDatabase old, FrozenDatabase fresh) {
        int size = old.pageSize();
        int common = size == fresh.pageSize() ? Math.min(old.pageCount(), fresh.pageCount()) : 0;
        PageList pages = new PageList();
        byte[] was = new byte[CHUNK_BYTES];
        byte[] now = new byte[CHUNK_BYTES];
        for (int done = 0; done < common; ) {
            int count = Math.min(CHUNK_BYTES / size, common - done);
            old.read(done + 1, count, was);
            fresh.read(done + 1, count, now);
            for (int at = 0; at < count * size; at += size) {
                done++;
                if (!Arrays.equals(was, at, at + size, now, at, at + size)) {
                    pages.add(done);
                }
            }
        }
        for (int page = common + 1; page <= old.pageCount(); page++) {
            pages.add(page);
        }
        return pages;
    }

    /** {@code .<file>-rowtail/<name>} beside the database's real path, with the name escaped into one path element. */
    public static Path defaultStore(Path database, String name) {
        Path file = locate(database);
        return file.resolveSibling("." + file.getFileName() + "-rowtail").resolve(Names.flatten(name));
    }

    /** Checks that a store could be kept in a directory, without creating it, and returns the free bytes on its disk. */
    public static long checkStore(Path directory) {
        return DirectoryDisk.checkUsable(directory).toFile().getUsableSpace();
    }

    /**
     * Hold this while the process has its own SQLite connection to the file. POSIX locks belong to the process, so
     * meanwhile this package refuses the file, and this method refuses one that is being read or captured.
     */
    public static Reservation reserve(Path database) {
        Runnable release = OpenFiles.reserve(database);
        AtomicBoolean held = new AtomicBoolean(true);
        return () -> {
            if (held.getAndSet(false)) {
                release.run();
            }
        };
    }
}
