package io.rowtail.live.files;

import io.rowtail.format.Bytes;
import io.rowtail.format.WalPosition;
import io.rowtail.testing.Patches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Damages a log or its wal-index, as the first byte says, and perhaps mends their checksums. Nothing may be thrown: a
 * log simply ends at its damage.
 */
public final class WalFuzzer {
    private static final byte[] BUFFER = new byte[WalFile.BUFFER_BYTES];

    private WalFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length == 0) {
            return;
        }
        SampleLog sample = SampleLog.copy();
        Patches.apply(input, 1, (input[0] & 1) == 0 ? sample.wal : sample.shm);
        if ((input[0] & 2) != 0) {
            mend(sample);
        }
        WalFile file = sample.file(sample.wal.length - (input[0] >> 2 & 63) * 31);
        WalIndex.Header recovered = file.recover();
        if (recovered.frames() > SampleLog.COMMITS) {
            throw new AssertionError("Frames were invented.");
        }
        WalIndex.Header stated = sample.header();
        if (stated != null) {
            file.fits(stated, recovered);
            file.hasTransactions(stated, stated.change());
            WalPosition start = new WalPosition(stated.salts(), 0, 0);
            file.read(stated, sample.index(), start, BUFFER)
                    .forEach((page, bytes, offset, pagesAfterCommit, position) -> {
                        if (page < 1 || pagesAfterCommit < 0 || position.frame() > stated.frames()) {
                            throw new AssertionError("An impossible frame was passed on.");
                        }
                    });
        }
    }

    private static void mend(SampleLog sample) {
        boolean bigEndian = (sample.wal[3] & 1) != 0;
        long sum = WalFile.checksum(0, sample.wal, 0, 24, bigEndian);
        Bytes.put64(sample.wal, 24, sum);
        for (int frame = 1; frame <= SampleLog.COMMITS; frame++) {
            int at = SampleLog.frame(frame);
            sum = WalFile.checksum(
                    WalFile.checksum(sum, sample.wal, at, 8, bigEndian), sample.wal, at + 24, 512, bigEndian);
            Bytes.put64(sample.wal, at + 16, sum);
        }
        sum = WalFile.checksum(0, sample.shm, 0, 40, ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN);
        ByteBuffer.wrap(sample.shm)
                .order(ByteOrder.nativeOrder())
                .putInt(40, (int) (sum >> 32))
                .putInt(44, (int) sum);
        System.arraycopy(sample.shm, 0, sample.shm, 48, 48);
    }
}
