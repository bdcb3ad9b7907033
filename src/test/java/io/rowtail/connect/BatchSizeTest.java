package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchSizeTest extends ConnectorFixture {
    @ParameterizedTest
    @CsvSource({"false, '', 2048", "true, '', 5000", "true, 100, 100"})
    void aPollIsLargerWhereItCostsAKafkaTransaction(boolean exactlyOnce, String setting, int expected) {
        driver.exactlyOnce = exactlyOnce;
        follow("CREATE TABLE t(v)", "max.batch.size=" + setting, "include.schema.changes=false");

        execute(
                "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 5000) INSERT INTO t SELECT i FROM s");

        assertThat(await().pollInSameThread().until(driver::poll, records -> !records.isEmpty()))
                .hasSize(expected);
    }
}
