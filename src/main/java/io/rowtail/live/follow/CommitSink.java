package io.rowtail.live.follow;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Takes the pages of commits, on the thread that copies them for all databases. It must never wait for anything but a write. */
public interface CommitSink {
    /** For a database whose changes have to be found by scanning it. */
    String ADVICE = "Have the application use PRAGMA journal_mode=WAL";

    /** Says that frames start where the main file leaves off, since the log does not hold the position asked for. */
    void started();

    /**
     * Says that frames start at the position asked for.
     *
     * @param behind the pages of earlier frames that the main file may still lack
     */
    void resumed(BitSet behind);

    /** Takes a page, which is in the buffer only until the call returns. */
    void page(int number, byte[] buffer, int offset) throws IOException;

    /** Ends a transaction. */
    void commit(WalPosition position, int pageCount) throws IOException;

    /** Says that no more will follow for now. */
    void flush() throws IOException;

    /** Answers {@code CommitAccess.requestBarrier}, between two transactions. */
    void barrier(WalPosition position) throws IOException;

    /** Says why the log cannot be followed for now, or with null that it can again. */
    void paused(@Nullable String reason);

    /** Says that nothing more will come: after a {@code GapException}, or a failure here or in this sink. */
    void stopped(Throwable cause);
}
