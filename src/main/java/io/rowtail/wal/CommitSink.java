package io.rowtail.wal;

import io.rowtail.format.WalPosition;
import java.io.IOException;

/** Takes committed frames, on the thread that copies all logs. It must never wait for anything slower than a write. */
public interface CommitSink {
    /**
     * Says where frames will start.
     *
     * @param continues whether that is the position that was asked for; if not, the database file has all that lies before
     */
    void started(WalPosition position, boolean continues);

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
