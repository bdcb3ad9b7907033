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
        assertThat(now / MILLIS).isBetween(993_000L, 1_000_000L);
    }

    @Test
    void aFewQuickScansNeedNotWaitAndARestThatHasPassedCounts() {
        for (long now = 0; now < 50 * MILLIS; now += 5 * MILLIS) {
            assertThat(pacer.delayMillis(4 * MILLIS, now, now)).isZero();
        }
        assertThat(pacer.delayMillis(999 * MILLIS, 2000 * MILLIS, 12_000 * MILLIS))
                .isZero();
    }
}
