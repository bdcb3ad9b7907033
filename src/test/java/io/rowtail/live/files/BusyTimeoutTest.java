package io.rowtail.live.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BusyTimeoutTest {
    @Test
    void aThreadThatStalledPastTheLimitStillTriesAgain() throws IOException {
        AtomicInteger attempts = new AtomicInteger();
        assertThat(BusyTimeout.until(() -> attempts.incrementAndGet() == 3, -1)).isTrue();
    }

    @Test
    void itGivesUp() throws IOException {
        assertThat(BusyTimeout.briefly(() -> false)).isFalse();
    }
}
