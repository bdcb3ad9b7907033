package io.rowtail.live.rollback;

import static io.rowtail.live.files.GapException.Kind.MISSED;
import static io.rowtail.live.files.GapException.Kind.UNJOURNALLED;
import static java.util.Objects.requireNonNull;

import io.rowtail.live.files.BusyTimeout;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.EmptySideFile;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.SideFile;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A database's rollback journals in the order of their transactions, through descriptors that outlive their removal. A
 * journal lives for a millisecond or so, so the next one is opened on the thread that hears of it. A journal that came and
 * went unopened shows in the count of removals. One thread at a time looks.
 */
final class RollbackSequence implements Closeable {
    private static final int MAX_OPEN = 64;
    private static final int COUNT_ATTEMPTS = 3;
    private static final long UPKEEP_NANOS = 1_000_000_000;
    private static final long REFRESH_NANOS = 20_000_000;

    /**
     * The transactions that have not been dealt with, oldest first.
     *
     * @param finished how many of them have ended; one more may be under way, or have died with its writer
     * @param idle the stamp of a journal file that is in place with no transaction, or {@link FileStamp#ABSENT}
     */
    record Transactions(List<RollbackJournal> journals, int finished, FileStamp idle) {}

    /**
     * The main file when a journal's removal was noticed.
     *
     * @param writtenAfter how long after that removal, at least, the file was last changed
     */
    record Ending(FileStamp main, Duration writtenAfter) {}

    private static final class Opened {
        final RollbackJournal journal;
        final FileStamp stamp;
        FileStamp latest;
        boolean removed;
        Ending ending = new Ending(FileStamp.ABSENT, Duration.ZERO);
        /** Whether it still had the records of a finished transaction, which cannot be told from those of the next. */
        @Nullable
        Boolean wasUsed;

        Opened(SideFile file, int pageSize) {
            journal = new RollbackJournal(file.file(), pageSize);
            stamp = file.stamp();
            latest = stamp;
        }
    }

    private final DatabaseFiles files;
    private final int pageSize;
    private final DirectoryWatch.WatchedFile events;

    // Guarded by this, which is never held while waiting for the watch.
    private final Deque<Opened> opened = new ArrayDeque<>();
    private long removals;
    private boolean mayCreate = true;
    private boolean closed;

    /** The removals that the watch has counted beyond those of the files that were opened here. */
    private long unopened;

    private long countedRemovals = -1;
    private long upkeepAt = System.nanoTime();
    private long refreshedAt = upkeepAt - REFRESH_NANOS;

    RollbackSequence(
            DatabaseFiles files, int pageSize, DirectoryWatch watch, Runnable listener, Consumer<Throwable> failures)
            throws IOException {
        this.files = files;
        this.pageSize = pageSize;
        events = watch.watch(files.journalPath(), () -> {
            try {
                openNext();
                listener.run();
            } catch (IOException | RuntimeException e) {
                failures.accept(e);
            }
        });
        try {
            hasMissedAny();
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Returns how many of the files that were opened have been removed. */
    private synchronized long openNext() throws IOException {
        Opened newest = opened.peekLast();
        if (!closed && newest != null && !newest.removed) {
            FileStamp stamp = FileStamp.of(files.journalPath());
            if (stamp.isSameFile(newest.stamp)) {
                newest.latest = stamp;
                return removals;
            }
            newest.removed = true;
            newest.ending = ending();
            removals++;
            mayCreate = !newest.journal.isEmpty(); // Otherwise it was not SQLite that removed it, as in rm -r.
        }
        if (!closed && opened.size() < MAX_OPEN) {
            SideFile file =
                    mayCreate ? SideFile.openOrCreate(files, files.journalPath()) : SideFile.open(files.journalPath());
            if (file != null) {
                opened.add(new Opened(file, pageSize));
            }
        }
        return removals;
    }

    /** The directory's time is that of the removal, unless a file has come or gone since. */
    private Ending ending() throws IOException {
        FileStamp directory = FileStamp.of(requireNonNull(files.path().getParent()));
        FileStamp main = FileStamp.of(files.path());
        return new Ending(main, Duration.between(directory.modified(), FileStamp.changed(files.path())));
    }

    synchronized Ending ending(RollbackJournal journal) {
        return opened.stream()
                .filter(file -> file.journal.equals(journal))
                .findAny()
                .orElseThrow()
                .ending;
    }

    /** Opens what is in place, and then compares the counts at a moment when they stand still. */
    private boolean hasMissedAny() throws IOException {
        long known = openNext();
        if (known == countedRemovals && hasFileInPlace()) {
            return false;
        }
        for (int attempt = 0; attempt < COUNT_ATTEMPTS; attempt++) {
            long counted = events.removalsUntilNow();
            long before = known;
            known = openNext();
            if (known == before) {
                boolean missed = counted - known != unopened;
                unopened = counted - known;
                countedRemovals = known;
                return missed;
            }
        }
        return true;
    }

    private synchronized boolean hasFileInPlace() {
        return !opened.isEmpty() && !opened.getLast().removed;
    }

    /**
     * Every transaction that has written to the main file so far, and has not been {@link #discard}ed.
     *
     * @throws GapException if that cannot be told
     */
    Transactions look() throws IOException {
        if (hasMissedAny()) {
            throw new GapException(UNJOURNALLED, "a journal came and went before it could be opened");
        }
        return transactions();
    }

    private synchronized Transactions transactions() throws IOException {
        List<RollbackJournal> journals = new ArrayList<>();
        int finished = 0;
        FileStamp idle = FileStamp.ABSENT;
        for (Opened file : List.copyOf(opened)) {
            // A write changes the file's time just before its size. That matters only to pages that are being read.
            boolean isAboutToBegin = !file.removed && file.latest.size() == 0 && !file.latest.equals(file.stamp);
            boolean holds = (isAboutToBegin && finished > 0)
                    ? BusyTimeout.briefly(file.journal::holdsTransaction)
                    : file.journal.holdsTransaction();
            if (file.wasUsed == null) {
                file.wasUsed = !holds && file.stamp.size() > 0;
            }
            if (holds && !file.wasUsed) {
                journals.add(file.journal);
                finished += file.removed ? 1 : 0;
            } else if (file.removed && !file.journal.isEmpty()) {
                // As when an exclusive connection closes, whose commits the change counter does not count.
                throw new GapException(MISSED, "its journal was used for more than one transaction");
            } else if (holds
                    || file.journal.hasBegun()
                    || (isAboutToBegin ? finished > 0 : !file.latest.equals(file.stamp))) {
                throw new GapException(UNJOURNALLED, "its journal is reused");
            } else if (file.removed) {
                discard(file.journal);
            } else {
                idle = file.latest;
            }
        }
        return new Transactions(journals, finished, idle);
    }

    /** Closes a journal that has been removed. */
    synchronized void discard(RollbackJournal journal) throws IOException {
        opened.removeIf(file -> file.journal.equals(journal));
        journal.close();
    }

    /** Now and then, puts back an empty journal that someone has removed, and gives it the database's owner. */
    void upkeep(long now) throws IOException {
        if (now - upkeepAt > UPKEEP_NANOS) {
            upkeepAt = now;
            synchronized (this) {
                mayCreate = true;
                openNext();
            }
        }
        if (now - refreshedAt > REFRESH_NANOS) {
            refreshedAt = now;
            EmptySideFile.refresh(files.path(), files.journalPath());
        }
    }

    @Override
    public void close() throws IOException {
        events.close();
        synchronized (this) {
            closed = true;
            while (!opened.isEmpty()) {
                opened.remove().journal.close();
            }
        }
    }
}
