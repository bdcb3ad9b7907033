package io.rowtail.store;

import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * The file {@code delivered} beside a cursor's: the number of the last commit that is no longer owed, and that number
 * again, XOR the low half of the cursor's identity. It is for other processes to look at, and is never synced. The cursor's
 * own file would not do, as a reader that keeps its own position has it saved only before a fold.
 */
final class DeliveredMark {
    static final String NAME = "delivered";

    private static final System.Logger LOG = System.getLogger(DeliveredMark.class.getName());
    private static final int BYTES = 2 * Long.BYTES;

    private DeliveredMark() {}

    static String fileName(String cursor) {
        return NAME + CursorFile.suffix(cursor);
    }

    static void write(Disk disk, CursorFile cursor, long number) {
        byte[] mark = ByteBuffer.allocate(BYTES)
                .putLong(number)
                .putLong(number ^ cursor.id().getLeastSignificantBits())
                .array();
        try (SharedFile file = disk.open(fileName(cursor.name()))) {
            file.write(0, mark, BYTES);
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, () -> "Cannot write %s in %s: %s".formatted(NAME, disk.directory(), e));
        }
    }

    /** -1 if there is none of this cursor. */
    static long read(Path directory, CursorFile cursor) throws IOException {
        try {
            ByteBuffer mark = ByteBuffer.wrap(Files.readAllBytes(directory.resolve(fileName(cursor.name()))));
            return mark.limit() == BYTES
                            && (mark.getLong(0) ^ mark.getLong(Long.BYTES))
                                    == cursor.id().getLeastSignificantBits()
                    ? mark.getLong(0)
                    : -1;
        } catch (NoSuchFileException none) {
            return -1;
        }
    }
}
