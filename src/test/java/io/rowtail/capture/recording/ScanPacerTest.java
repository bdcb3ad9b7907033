package io.rowtail.capture.recording;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ScanPacerTest {
    private static final long MILLIS = 1_000_000;

    private final ScanPacer pacer = new ScanPacer();

    @Test
    void scansTakeATenthOfTheTime() {
        long now = 0;
        for (int scan = 0; scan < 100; scan++) {
            now += 999 * MILLIS;
            now += pacer.delayMillis(999 * MILLIS, now, now) * MILLIS;
        }
        assertThat(now / MILLIS).isBetween(979_000L, 980_000L); // Two seconds of work need not wait.
    }

    @Test
    void aFewQuickScansNeedNotWaitAndARestThatHasPassedCounts() {
        for (long now = 0; now < 2000 * MILLIS; now += 500 * MILLIS) {
            assertThat(pacer.delayMillis(400 * MILLIS, now, now)).isZero();
        }
        assertThat(pacer.delayMillis(999 * MILLIS, 3000 * MILLIS, 3000 * MILLIS))
                .isPositive();
        assertThat(pacer.delayMillis(999 * MILLIS, 4000 * MILLIS, 20_000 * MILLIS))
                .isZero();
    }
}
