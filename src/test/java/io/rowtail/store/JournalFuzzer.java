package io.rowtail.store;

import io.rowtail.RowtailException;
import io.rowtail.format.Bytes;
import io.rowtail.testing.Patches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HexFormat;

/**
 * Damages one of a store's files, which the first byte picks. The store must then be exact or give a clear error. If
 * that byte has the journal's checksums mended, any content will do, but still no other failure.
 */
public final class JournalFuzzer {
    private static final History HISTORY = new History(1, 12);
    private static final MemoryDisk VALID = new MemoryDisk();

    static {
        try {
            HISTORY.write(VALID);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private JournalFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length == 0) {
            return;
        }
        MemoryDisk disk = VALID.copy();
        String name = disk.list().get((input[0] & 0x7f) % disk.list().size());
        byte[] bytes = disk.files.get(name).bytes;
        Patches.apply(input, 1, bytes);
        boolean mended = input[0] < 0 && name.startsWith("journal-");
        if (mended) {
            mend(bytes, HexFormat.fromHexDigitsToLong(name.substring("journal-".length())));
        }
        try (Store store = History.open(disk)) {
            if (!mended && HISTORY.check(store) != HISTORY.versions.size() - 1) {
                throw new AssertionError("Commits were lost in silence.");
            }
            store.fold(store.head().number(), () -> false);
        } catch (RowtailException | IOException expected) {
            // The only ways in which damage may show.
        }
    }

    private static void mend(byte[] journal, long address) {
        for (int at = 0; at + JournalRecord.HEADER_BYTES <= journal.length; ) {
            JournalRecord record = new JournalRecord(journal, at);
            int length = Bytes.i32(journal, at + 4);
            if (length < 0 || length > journal.length - record.payload()) {
                return;
            }
            at += JournalRecord.seal(journal, at, address + at, record.page(), record.previous(), length);
        }
    }
}
