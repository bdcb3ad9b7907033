package io.rowtail.live.rollback;

import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;
import static io.rowtail.live.files.GapException.Kind.UNJOURNALLED;

import io.rowtail.RowtailException;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.Freelist;
import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileMode;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import io.rowtail.live.follow.CommitFollower;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.live.follow.Copier;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Follows a database that is not in WAL mode, with no lock. A removed journal is a finished transaction. It has changed
 * only the journal's pages, free pages and pages past the old end, and it has committed if the change counter has risen by
 * one. Any write that no such journal accounts for is a gap, after which the sinks compare the file with their stores.
 */
public final class RollbackFollower extends CommitFollower {
    private static final long STAT_NANOS_PER_DATABASE = 300_000;
    private static final long PATIENCE_NANOS = 2_000_000_000L;
    private static final int BUFFERS_PER_TURN = 16;

    /** A version of the database, known by its first page. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record FileVersion(byte[] firstPage, DatabaseHeader header) {
        boolean isSame(FileVersion other) {
            return Arrays.equals(firstPage, other.firstPage);
        }

        int commitsSince(FileVersion earlier) {
            return header.changeCounter() - earlier.header.changeCounter();
        }
    }

    /** A finished transaction that is being passed on. {@code pages} are those that are left. */
    private record Transfer(RollbackJournal journal, FileVersion after, boolean committed, BitSet pages) {}

    private final int pageSize;
    private final RollbackSinks sinks;
    private RollbackSequence journals;
    private PastPages past;
    private @Nullable FileVersion version;
    private @Nullable Transfer transfer;
    private final UnjournalledWrites writes;
    private boolean isSettled;
    private long lookedAt;
    private long waitingSince;

    public RollbackFollower(DatabaseFiles files, Copier copier, FileMode mode) throws IOException {
        super(files, copier, mode);
        pageSize = mode.pageSize();
        sinks = new RollbackSinks(this::forEachSink, pageSize);
        writes = new UnjournalledWrites(files);
        lookedAt = copier.scheduler().nanoTime();
        try {
            journals = new RollbackSequence(files, pageSize, copier.watch(), this::wake, this::failSoon);
        } catch (IOException | RuntimeException e) {
            unwatch();
            throw e;
        }
        past = new PastPages(files, journals, pageSize);
    }

    @Override
    protected void joined(CommitSink sink, @Nullable WalPosition resumeAt) {
        waitingSince = copier.scheduler().nanoTime();
        sinks.add(sink);
    }

    @Override
    protected void left(CommitSink sink) {
        sinks.remove(sink);
    }

    @Override
    protected void release() throws IOException {
        journals.close();
    }

    @Override
    protected boolean tendEmptyFiles() throws IOException {
        return journals.tendEmptyFiles();
    }

    @Override
    protected PollPace follow(long now, int crowd, boolean prompted, byte[] buffer) throws IOException {
        if (!prompted && transfer == null && now - lookedAt < crowd * STAT_NANOS_PER_DATABASE) {
            return PollPace.POLLING;
        }
        lookedAt = now;
        FileStamp stamp = files.stampInPlace();
        if (!prompted && transfer != null && transfer.pages.isEmpty() && stamp.mayHideAWrite()) {
            return PollPace.POLLING; // All that is left is to wait for the clock.
        }
        if (!prompted && isSettled && writes.isUntouched(stamp)) {
            return PollPace.IDLE;
        }
        try {
            isSettled = false;
            return step(stamp, now, buffer);
        } catch (GapException gap) {
            if (sinks.haveBegun() || !files.hasMode(mode())) {
                throw gap;
            }
            startOver(); // No sink has begun, so nothing is lost.
            keepWaiting(now, "it is written without a pause, and its journals do not tell where. " + CommitSink.ADVICE);
            return PollPace.ACTIVE;
        }
    }

    private void startOver() throws IOException {
        journals.close();
        journals = new RollbackSequence(files, pageSize, copier.watch(), this::wake, this::failSoon);
        past = new PastPages(files, journals, pageSize);
        version = null;
        transfer = null;
        writes.startOver();
    }

    private void keepWaiting(long now, String reason) {
        if (now - waitingSince > PATIENCE_NANOS) {
            pause(reason);
        }
    }

    /** @param stamp of the main file, from before the journals are looked at */
    private PollPace step(FileStamp stamp, long now, byte[] buffer) throws IOException {
        boolean mayHideAWrite = stamp.mayHideAWrite();
        RollbackSequence.Transactions pending = journals.look();
        if (!past.readJournals(pending.journals()) || (version == null && (version = read(0)) == null)) {
            return PollPace.URGENT;
        }
        forEachSink(sink -> {
            if (takeBarrier(sink)) {
                sinks.oweBarrier(sink, pending.journals());
            }
        });
        if (pending.finished() > 0) {
            return passOn(pending.journals().get(0), version, buffer);
        }
        RollbackJournal running =
                pending.journals().isEmpty() ? null : pending.journals().get(0);
        if (running == null && !account(stamp, mayHideAWrite, version, pending.idle())) {
            return PollPace.URGENT;
        }
        if (sinks.areWaiting()
                && (running != null
                        ? writes.hasSeenJournal() || !mayHideAWrite
                        : writes.isCommitted(stamp, pending.idle(), now))) {
            startScans(stamp);
        } else if (sinks.areWaiting() && writes.isLocked()) {
            keepWaiting(
                    now,
                    "the application has locked it exclusively, and keeps no journal that shows what is committed");
        }
        undoForScans(running, version, stamp, buffer);
        sinks.passBarriers(null, position(version));
        isSettled = running == null && !sinks.areWaiting();
        return isSettled && writes.isUntouched(stamp) ? PollPace.IDLE : PollPace.POLLING;
    }

    private void startScans(FileStamp stamp) {
        pause(null);
        sinks.startScans(stamp);
    }

    /** The version after so many of the pending transactions. Null asks for another call. */
    private @Nullable FileVersion read(int after) throws IOException {
        byte[] page = past.read(1, after);
        if (page == null) {
            return null;
        }
        try {
            DatabaseHeader header = DatabaseHeader.parse(page, files.path().toString());
            if (header.wal() || header.pageSize() != pageSize) {
                throw new GapException(OVERWRITTEN, "its journal mode or page size has changed");
            }
            return new FileVersion(page, header);
        } catch (RowtailException e) {
            throw new GapException(OVERWRITTEN, "it was overwritten");
        }
    }

    /** With no transaction pending, proves that the file holds the version. False asks for another call. */
    private boolean account(FileStamp stamp, boolean mayHideAWrite, FileVersion known, FileStamp idleJournal)
            throws IOException {
        FileVersion found = writes.isUntouched(stamp) ? known : read(0);
        if (found != null && !(writes.account(stamp, mayHideAWrite) && found.isSame(known))) {
            throw writes.explain(found.commitsSince(known), stamp, idleJournal);
        }
        return found != null;
    }

    /** Passes on a slice of a finished transaction. */
    private PollPace passOn(RollbackJournal journal, FileVersion before, byte[] buffer) throws IOException {
        Transfer current = transfer != null ? transfer : begin(journal, before);
        transfer = current;
        if (current == null) {
            return PollPace.URGENT;
        }
        Predicate<CommitSink> wants = sinks.thatNeed(current.committed);
        for (int turn = 0; turn < BUFFERS_PER_TURN && !current.pages.isEmpty(); turn++) {
            int[] pages = current.pages.stream().limit(buffer.length / pageSize).toArray();
            if (!past.read(pages, 1, buffer)) {
                return PollPace.URGENT;
            }
            send(pages, buffer, wants);
            current.pages.clear(0, pages[pages.length - 1] + 1);
            if (hasEnded()) {
                return PollPace.IDLE;
            }
        }
        if (!current.pages.isEmpty()) {
            return PollPace.URGENT;
        }
        FileStamp stamp = files.stampInPlace();
        boolean mayHideAWrite = stamp.mayHideAWrite();
        boolean shrank = files.pageCountOf(current.after.header) < journal.originalPages();
        if (journals.look().journals().size() > 1) {
            writes.journalled(null);
        } else if (!writes.provesEnd(journals.ending(journal), shrank, stamp, mayHideAWrite)) {
            return PollPace.POLLING;
        }
        commit(current.after, wants);
        // Beside a steady writer a transaction is always pending, so scans have to begin and end between two of them.
        sinks.passBarriers(journal, position(current.after));
        startScans(stamp);
        if (hasEnded()) {
            return PollPace.IDLE;
        }
        version = current.after;
        transfer = null;
        journals.discard(journal);
        return PollPace.URGENT;
    }

    /** Works out what the transaction has changed. Null asks for another call. */
    private @Nullable Transfer begin(RollbackJournal journal, FileVersion before) throws IOException {
        FileVersion found = read(0);
        FileVersion after = found == null ? null : read(1);
        if (found == null || after == null) {
            return null;
        }
        int commits = after.commitsSince(before);
        if (!found.isSame(before) || commits < 0 || commits > 1) {
            throw writes.explain(
                    (commits == 1 ? found : after).commitsSince(before), FileStamp.ABSENT, FileStamp.ABSENT);
        }
        BitSet pages = journal.pages();
        if (commits == 0) {
            return new Transfer(journal, after, false, sinks.areScanning() ? pages : new BitSet());
        }
        int pageCount = files.pageCountOf(after.header);
        pages.set(Math.min(journal.originalPages(), pageCount) + 1, pageCount + 1);
        pages.or(journal.freePages());
        // Most of those are still free. The trunks that say so are at the front of the list, and have changed too.
        BitSet trunks = new BitSet();
        for (int trunk = Freelist.firstTrunk(after.firstPage); trunk > 0 && pages.get(trunk) && !trunks.get(trunk); ) {
            byte[] page = past.read(trunk, 1);
            if (page == null) {
                return null;
            }
            trunks.set(trunk);
            Freelist.forEachLeaf(page, 0, pageSize, pageCount, leaf -> pages.set(leaf, journal.has(leaf)));
            trunk = Freelist.nextTrunk(page);
        }
        pages.clear(pageCount + 1, Integer.MAX_VALUE);
        return new Transfer(journal, after, true, pages);
    }

    /** A scan may have seen pages of the transaction that is under way, so it gets them as they were before. */
    private void undoForScans(@Nullable RollbackJournal running, FileVersion current, FileStamp stamp, byte[] buffer)
            throws IOException {
        Map<CommitSink, FileStamp> scans = sinks.finishedScans();
        if (running != null && !scans.isEmpty()) {
            // A journal that is reused may have served other transactions during the scan.
            boolean stoodStill = scans.values().stream().allMatch(stamp::equals);
            FileVersion before = read(0);
            if (before == null || !before.isSame(current) || !(stoodStill || writes.hasSeenJournal())) {
                throw new GapException(UNJOURNALLED, "it was written while it was being scanned");
            }
            for (int page : (Iterable<Integer>) running.pages().stream()::iterator) {
                running.read(page, buffer, 0);
                send(new int[] {page}, buffer, scans::containsKey);
            }
            journals.look();
            commit(current, scans::containsKey);
        }
    }

    private void send(int[] pages, byte[] buffer, Predicate<CommitSink> wants) {
        copier.beforeWriting();
        sinks.send(pages, buffer, wants);
    }

    private void commit(FileVersion reached, Predicate<CommitSink> wants) throws IOException {
        sinks.commit(position(reached), files.pageCountOf(reached.header), wants);
    }

    private WalPosition position(FileVersion of) {
        return WalPosition.outsideWal(of.header.changeCounter(), writes.isCounted());
    }
}
