package io.rowtail.live.rollback;

import static io.rowtail.live.files.GapException.Kind.MISSED;
import static io.rowtail.live.files.GapException.Kind.UNJOURNALLED;
import static java.util.Objects.requireNonNull;

import io.rowtail.live.files.BusyTimeout;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.files.SideFileQueue;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** A database's rollback journals in the order of their transactions. For one thread. */
final class RollbackSequence implements Closeable {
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

    /** @param wasUsed whether it still had the records of a finished transaction, which cannot be told from the next's */
    private record Seen(RollbackJournal journal, boolean wasUsed) {}

    private final DatabaseFiles files;
    private final int pageSize;
    private final SideFileQueue queue;
    private final Map<SideFile, Seen> seen = new HashMap<>();
    private final Map<RollbackJournal, SideFile> sources = new HashMap<>();
    /** Filled on any thread. */
    private final Map<SideFile, Ending> endings = new ConcurrentHashMap<>();

    /** The listener and the taker of failures run on any thread. */
    RollbackSequence(
            DatabaseFiles files, int pageSize, DirectoryWatch watch, Runnable listener, Consumer<Throwable> failures)
            throws IOException {
        this.files = files;
        this.pageSize = pageSize;
        queue = new SideFileQueue(files, files.journalPath(), watch, new SideFileQueue.Observer(listener, failures) {
            @Override
            protected void removed(SideFile file) throws IOException {
                ended(file);
            }
        });
        try {
            queue.start(true);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The directory's time is that of the removal, unless a file has come or gone since. */
    private void ended(SideFile file) throws IOException {
        FileStamp directory = FileStamp.of(requireNonNull(files.path().getParent()));
        FileStamp main = FileStamp.of(files.path());
        endings.put(file, new Ending(main, Duration.between(directory.modified(), FileStamp.changed(files.path()))));
        if (file.file().size() > 0) { // Otherwise it was not SQLite that removed it, as in rm -r.
            queue.expectAnother();
        }
    }

    /** For a journal whose transaction has finished. */
    Ending ending(RollbackJournal journal) {
        return requireNonNull(endings.get(requireNonNull(sources.get(journal))));
    }

    /**
     * Every transaction that has written to the main file so far, and has not been {@link #discard}ed.
     *
     * @throws GapException if that cannot be told
     */
    Transactions look() throws IOException {
        SideFileQueue.View view = queue.look();
        // With no journal to go by, the main file's stamp shows any that was missed.
        if (view.missed() || (view.uncounted() && !view.files().isEmpty())) {
            throw new GapException(UNJOURNALLED, "a journal came and went before it could be opened");
        }
        List<RollbackJournal> journals = new ArrayList<>();
        int finished = 0;
        FileStamp idle = FileStamp.ABSENT;
        for (SideFile file : view.files()) {
            boolean removed = !file.stamp().isSameFile(view.inPlace());
            boolean wasWritten = !removed && !view.inPlace().equals(file.stamp());
            // A write changes the file's time just before its size. That matters only to pages that are being read.
            boolean isAboutToBegin = wasWritten && view.inPlace().size() == 0;
            Seen known = see(file);
            RollbackJournal journal = known.journal;
            boolean isInUse = (isAboutToBegin && finished > 0)
                    ? BusyTimeout.briefly(journal::hasTransaction)
                    : journal.hasTransaction();
            if (isInUse && !known.wasUsed) {
                journals.add(journal);
                finished += removed ? 1 : 0;
            } else if (removed && !journal.isEmpty()) {
                // As when an exclusive connection closes, whose commits the change counter does not count.
                throw new GapException(MISSED, "its journal was used for more than one transaction");
            } else if (isInUse || journal.hasBegun() || (isAboutToBegin ? finished > 0 : wasWritten)) {
                throw new GapException(UNJOURNALLED, "its journal is reused");
            } else if (removed) {
                discard(journal);
            } else {
                idle = view.inPlace();
            }
        }
        return new Transactions(journals, finished, idle);
    }

    private Seen see(SideFile file) throws IOException {
        Seen known = seen.get(file);
        if (known == null) {
            RollbackJournal journal = new RollbackJournal(file.file(), pageSize);
            known = new Seen(journal, file.stamp().size() > 0 && !journal.hasTransaction());
            seen.put(file, known);
            sources.put(journal, file);
        }
        return known;
    }

    /** Closes a journal that has been removed. */
    void discard(RollbackJournal journal) throws IOException {
        SideFile file = requireNonNull(sources.remove(journal));
        seen.remove(file);
        endings.remove(file);
        queue.discard(file);
    }

    /** See {@link SideFileQueue#tendEmptyFiles}. */
    boolean tendEmptyFiles() throws IOException {
        return queue.tendEmptyFiles();
    }

    @Override
    public void close() throws IOException {
        queue.close();
    }
}
