package io.rowtail.store;

import io.rowtail.format.WalPosition;
import java.nio.ByteBuffer;

/**
 * The end of one transaction in the journal, and so one version of the database.
 *
 * @param log how far the application's log had been copied
 * @param end the journal address after it
 */
public record Commit(
        long number, Kind kind, long seenAtMillis, WalPosition log, int pageSize, int pageCount, long end) {
    static final int BYTES = 53;

    /** Stored by position in this list. */
    public enum Kind {
        /** One commit of the application. */
        SINGLE,
        /** The sum of commits that the log no longer held. */
        CATCH_UP,
        /** Has no pages. It says that the store is level with the database, and a snapshot can take its number. */
        MARKER
    }

    public Commit asCatchUp() {
        return new Commit(number, Kind.CATCH_UP, seenAtMillis, log, pageSize, pageCount, end);
    }

    @SuppressWarnings("EnumOrdinal")
    void write(ByteBuffer out) {
        out.putLong(number).put((byte) kind.ordinal()).putLong(seenAtMillis);
        out.putLong(log.salts()).putInt(log.frame()).putLong(log.checksum());
        out.putInt(pageSize).putInt(pageCount).putLong(end);
    }

    static Commit read(ByteBuffer in) {
        return new Commit(
                in.getLong(),
                Kind.values()[Math.floorMod(in.get(), Kind.values().length)],
                in.getLong(),
                new WalPosition(in.getLong(), in.getInt(), in.getLong()),
                in.getInt(),
                in.getInt(),
                in.getLong());
    }
}
