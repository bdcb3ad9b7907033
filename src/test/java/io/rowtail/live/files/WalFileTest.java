package io.rowtail.live.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WalFileTest {
    private final SampleLog sample = SampleLog.copy();
    private final WalIndex.Header stated = sample.header();

    @Test
    void recoveryAgreesWithSqlitesOwnWalIndex() throws IOException {
        assertThat(sample.file().recover()).isEqualTo(stated);
        assertThat(stated.frames()).isEqualTo(SampleLog.COMMITS);
    }

    @ParameterizedTest
    @CsvSource({"page number, 3", "salt, 9", "checksum, 17", "page, 300"})
    void theLogEndsAtADamagedFrame(String field, int offset) throws IOException {
        sample.wal[SampleLog.frame(3) + offset] ^= 1;
        assertThat(sample.file().recover().frames()).as(field).isEqualTo(2);
        assertThat(framesRead(stated, sample.index())).as(field).isEqualTo(2);
    }

    @Test
    void aTornFrameOrHeaderIsNotRead() throws IOException {
        assertThat(sample.file(sample.wal.length - 1).recover().frames()).isEqualTo(3);
        assertThat(sample.file(31).recover().frames()).isZero();
    }

    @Test
    void aValidFramePastTheWalIndexIsNotCommitted() throws IOException {
        WalIndex.Header earlier = sample.file(SampleLog.frame(4)).recover();
        assertThat(framesRead(earlier, sample.index())).isEqualTo(3);
        assertThat(sample.file().fits(earlier, stated)).isTrue();
    }

    @Test
    void aWalIndexThatIsSeveralCommitsBehindIsStale() throws IOException {
        WalIndex.Header old = sample.file(SampleLog.frame(3)).recover();
        assertThat(sample.file().fits(old, sample.file().recover())).isFalse();
    }

    @Test
    void aWalIndexHeaderCountsOnlyWhenBothCopiesAgree() {
        sample.shm[48 + 16]++;
        assertThat(sample.header()).isNull();
    }

    /** What SQLite 3.40 writes after rolling back to a savepoint in a transaction that had spilled its cache. */
    @Test
    void framesWithoutChecksumsCountOnlyWhileTheWalIndexVouchesForThem() throws IOException {
        Arrays.fill(sample.wal, SampleLog.frame(2) + 8, SampleLog.frame(2) + 24, (byte) 0);
        assertThat(framesRead(stated, sample.index())).isEqualTo(4);
        assertThat(framesRead(stated, null)).isEqualTo(1);
        sample.shm[32]++;
        assertThat(framesRead(stated, sample.index())).isEqualTo(1);
    }

    /** What the checksum VFS of SQLite 3.40 does to each page after SQLite has summed its frame. */
    @Test
    void aPageThatEndsInItsOwnChecksumCountsWhileTheWalIndexVouchesForIt() throws IOException {
        ByteBuffer words = ByteBuffer.wrap(sample.wal).order(ByteOrder.LITTLE_ENDIAN);
        int first = 0;
        int second = 0;
        words.position(SampleLog.frame(2) + 24);
        while (words.position() < SampleLog.frame(3) - 8) {
            first += words.getInt() + second;
            second += words.getInt() + first;
        }
        words.putInt(first).putInt(second);
        assertThat(framesRead(stated, sample.index())).isEqualTo(4);
        assertThat(framesRead(stated, null)).isEqualTo(1);
        sample.wal[SampleLog.frame(2) + 300] ^= 1;
        assertThat(framesRead(stated, sample.index())).isEqualTo(1);
    }

    @Test
    void transactionsAreCounted() throws IOException {
        assertThat(sample.file().hasTransactions(stated, SampleLog.COMMITS)).isTrue();
        assertThat(sample.file().hasTransactions(stated, SampleLog.COMMITS - 1)).isFalse();
        assertThat(sample.file().hasTransactions(stated, SampleLog.COMMITS + 1)).isFalse();
    }

    private int framesRead(WalIndex.Header log, WalIndex index) throws IOException {
        WalPosition start = new WalPosition(log.salts(), 0, 0);
        return sample.file()
                .read(log, index, start, new byte[WalFile.BUFFER_BYTES])
                .to()
                .frame();
    }
}
