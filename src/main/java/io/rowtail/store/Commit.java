package io.rowtail.store;

import io.rowtail.format.WalPosition;
import java.nio.ByteBuffer;

/**
 * The end of one transaction in the journal, and so one version of the database.
 *
 * @param catchUp whether it sums up commits that the log no longer held
 * @param log how far the application's log had been copied
 * @param end the journal address after it
 */
public record Commit(
        long number, boolean catchUp, long seenAtMillis, WalPosition log, int pageSize, int pageCount, long end) {
    static final int BYTES = 53;

    void write(ByteBuffer out) {
        out.putLong(number).put((byte) (catchUp ? 1 : 0)).putLong(seenAtMillis);
        out.putLong(log.salts()).putInt(log.frame()).putLong(log.checksum());
        out.putInt(pageSize).putInt(pageCount).putLong(end);
    }

    static Commit read(ByteBuffer in) {
        return new Commit(
                in.getLong(),
                in.get() != 0,
                in.getLong(),
                new WalPosition(in.getLong(), in.getInt(), in.getLong()),
                in.getInt(),
                in.getInt(),
                in.getLong());
    }
}
