package io.rowtail.live.wal;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch;
import io.rowtail.live.files.SideFile;
import io.rowtail.live.files.SideFileQueue;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A database's logs, one after another: the last connection removes the log, and the next one begins another. While a
 * removed log is being drained, its successors are open already. For one thread, but for {@link #closedByLastConnection}.
 */
final class LogSequence implements Closeable {
    private final DatabaseFiles files;
    private final SideFileQueue queue;
    private final List<LogFiles> later = new ArrayList<>();
    /** The files of the current log, unless that is absent, and of the later ones. */
    private final List<SideFile> sources = new ArrayList<>();

    private LogFiles current;
    private long number;
    private int misses;
    private int excusedMisses;
    /** The number of the newest log that was removed by the time of the last count. */
    private long lastRemoved = -1;

    LogSequence(DatabaseFiles files, DirectoryWatch watch, SideFileQueue.Observer observer) {
        this.files = files;
        queue = new SideFileQueue(files, files.walPath(), watch, observer);
        current = LogFiles.absent(files);
    }

    void start() throws IOException {
        queue.start(files.emptySideFiles().hasSeenUsualLocks());
        look(true);
        if (!later.isEmpty()) {
            current = later.remove(0);
            number++;
        }
    }

    LogFiles current() {
        return current;
    }

    /** Counts the logs. */
    long number() {
        return number;
    }

    /** The logs that have followed a removed one. */
    List<LogFiles> later() {
        return later;
    }

    /** The number of the newest log that is known to be removed. */
    long lastRemoved() {
        return lastRemoved;
    }

    /**
     * Lays out the next log. That is done only once the application has removed a {@code -shm} file, which shows that it
     * locks as SQLite usually does. Otherwise nothing could prove later that the empty file is not in use.
     */
    void closedByLastConnection() throws IOException {
        files.emptySideFiles().sawUsualLocks();
        queue.expectAnother();
        queue.openNext();
    }

    /** Opens the log that is in place, and returns whether that was news. */
    boolean openNext() throws IOException {
        return queue.openNext();
    }

    /** How often a log may have gone unopened. */
    int misses() {
        return misses;
    }

    /** Whether one of those has yet to be ruled harmless. No later log is begun until then. */
    boolean hasMissed() {
        return misses > excusedMisses;
    }

    void excuse(int firstMisses) {
        excusedMisses = firstMisses;
    }

    /**
     * Notices removals, and takes on the logs that have been opened since.
     *
     * @param thorough whether every log that has gone by now must be accounted for
     */
    void look(boolean thorough) throws IOException {
        LogFiles newest = later.isEmpty() ? current : later.get(later.size() - 1);
        newest.look();
        boolean isUncounted = newest.exists() && newest.isRemoved() && lastRemoved < number + later.size();
        if (!isUncounted && !queue.hasNews() && !(thorough && newest.isRemoved())) {
            return;
        }
        SideFileQueue.View view = queue.look();
        misses += view.missed() || view.uncounted() ? 1 : 0;
        newest.look();
        for (SideFile file : view.files().subList(sources.size(), view.files().size())) {
            sources.add(file);
            later.add(LogFiles.of(files, file));
        }
        lastRemoved = number + later.size() - (view.inPlace().exists() ? 1 : 0);
    }

    /** See {@link SideFileQueue#tendEmptyFiles}. */
    boolean tendEmptyFiles() throws IOException {
        return queue.tendEmptyFiles();
    }

    /** Whether there is a removed log to be done with, or a next one to go on to. */
    boolean isBetweenLogs() {
        return current.isRemoved() && (!later.isEmpty() || current.exists());
    }

    /** Moves on from a drained log, unless a missed one has yet to be accounted for. Returns whether it did. */
    boolean advance() throws IOException {
        if (isBetweenLogs() && lastRemoved < number) {
            look(true);
        }
        if (!isBetweenLogs() || hasMissed() || lastRemoved < number) {
            return false;
        }
        try (LogFiles drained = current) {
            current = later.isEmpty() ? LogFiles.absent(files) : later.remove(0);
            lastRemoved = current.exists() ? lastRemoved : number + 1;
            number++;
            if (drained.exists()) {
                queue.discard(sources.remove(0));
            }
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        try (queue;
                LogFiles first = current) {
            for (LogFiles log : later) {
                log.close();
            }
        }
    }
}
