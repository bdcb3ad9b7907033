package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LagTest extends ConnectorFixture {
    @ParameterizedTest
    @ValueSource(strings = {"wal", "three-phase"})
    void lagIsTheAgeOfTheOldestCommitThatKafkaLacks(String mode) {
        follow(
                "CREATE TABLE t (id INTEGER, phase DEFAULT 0, deleted DEFAULT 0, PRIMARY KEY (id, phase))",
                "capture.mode=" + mode);
        driver.pollUntil(() -> lag() == 0);

        // Nobody polls a paused task.
        long before = System.currentTimeMillis();
        execute("INSERT INTO t (id) VALUES (1)");
        await().pollInterval(Duration.ofMillis(10)).until(() -> lag() > 200);
        execute("INSERT INTO t (id) VALUES (2)");
        List<SourceRecord> inProducer = driver.take(2);
        assertThat(lag()).isBetween(200L, System.currentTimeMillis() - before);

        driver.store(inProducer);
        driver.pollUntil(() -> lag() == 0);
    }

    private long lag() {
        return (long) driver.metric("streaming", "MilliSecondsBehindSource");
    }
}
