package io.rowtail.live.rollback;

import static io.rowtail.live.rollback.SampleJournal.PAGE_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class RollbackJournalTest {
    @Test
    void readAsItGrowsItHasEachChangedPageAsItWasAndNamesTheFreeOnes() throws IOException {
        SampleJournal sample = SampleJournal.copy();
        byte[] whole = sample.journal().bytes;
        RollbackJournal journal = sample.open();
        for (int length = 0; length < whole.length + 97; length += 97) {
            sample.journal().bytes = Arrays.copyOf(whole, Math.min(length, whole.length));
            assertThat(journal.hasTransaction()).isEqualTo(length > 0);
            assertThat(journal.readOn(Integer.MAX_VALUE)).isTrue();
        }

        assertThat(journal.originalPages()).isEqualTo(sample.before().bytes.length / PAGE_SIZE);
        assertThat(journal.pages().cardinality()).isGreaterThan(40);
        assertThat(journal.freePages().cardinality()).isBetween(8, 10);
        byte[] page = new byte[PAGE_SIZE];
        for (int number : journal.pages().stream().toArray()) {
            journal.read(number, page, 0);
            assertThat(page)
                    .isEqualTo(Arrays.copyOfRange(sample.before().bytes, (number - 1) * PAGE_SIZE, number * PAGE_SIZE));
        }
    }

    @Test
    void itEndsAtARecordWithAWrongChecksum() throws IOException {
        SampleJournal sample = SampleJournal.copy();
        sample.journal().bytes[512 + 3 * (PAGE_SIZE + 8) - 1]++;
        RollbackJournal journal = sample.open();
        journal.hasTransaction();
        journal.readOn(Integer.MAX_VALUE);
        assertThat(journal.pages().cardinality()).isEqualTo(2);
    }

    @Test
    void aClearedHeaderOrAnotherNonceIsNotTheSameTransaction() throws IOException {
        SampleJournal sample = SampleJournal.copy();
        RollbackJournal journal = sample.open();
        assertThat(journal.hasTransaction()).isTrue();
        sample.journal().bytes[12]++;
        assertThat(journal.hasTransaction()).isFalse();
        Arrays.fill(sample.journal().bytes, 0, 28, (byte) 0);
        assertThat(sample.open().hasTransaction()).isFalse();
    }
}
