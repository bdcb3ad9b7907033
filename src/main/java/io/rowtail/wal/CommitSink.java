package io.rowtail.wal;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.util.BitSet;

/** Takes committed frames, on the thread that copies all logs. It must never wait for anything slower than a write. */
public interface CommitSink {
    /** Whether the sink that is being called may do work that it could leave out, a read from disk included. */
    static boolean hasTimeToSpare() {
        return Copier.hasTimeToSpare();
    }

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

    /** Answers {@link LiveDatabase#requestBarrier}, between two transactions. */
    void barrier(WalPosition position) throws IOException;

    /** Says that nothing more will come: after a {@link GapException}, or a failure here or in this sink. */
    void stopped(Throwable cause);
}
