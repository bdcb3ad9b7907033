package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/** The driver confirms no record until it is told to store it. */
class SlowBrokersTest extends ConnectorFixture {
    private static final int ROWS = 400;
    /** At least this many of the rows make 16 MiB. */
    private static final int FULL = 160;

    @Test
    void aTaskReadsNoFurtherUntilItsRecordsAreConfirmed() {
        backlog();
        List<SourceRecord> taken = driver.take(FULL);
        driver.awaitOffsetRounds(2, () -> driver.store(List.of()));
        List<SourceRecord> rest = driver.take(driver.unread().size());
        assertThat(FULL + rest.size()).isLessThan(2 * FULL);

        driver.store(taken);
        driver.store(rest);
        assertThat(driver.take(ROWS - 2 * FULL)).hasSize(ROWS - 2 * FULL);
    }

    @Test
    void aKafkaTransactionThatEndsOnATimerIsNotWaitedFor() {
        backlog("transaction.boundary=interval");
        assertThat(driver.take(ROWS)).hasSize(ROWS);
    }

    private void backlog(String... settings) {
        follow("CREATE TABLE t(data BLOB)", settings);
        execute("WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT %d)".formatted(ROWS)
                + " INSERT INTO t SELECT zeroblob(100000) FROM s");
    }
}
