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
            now += pacer.delayMillis(999 * MILLIS, now, true, now) * MILLIS;
        }
        assertThat(now / MILLIS).isBetween(999_000L, 1_000_000L);
    }

    @Test
    void aFewQuickScansNeedNotWaitAndARestThatHasPassedCounts() {
        for (long now = 0; now < 50 * MILLIS; now += 5 * MILLIS) {
            assertThat(pacer.delayMillis(4 * MILLIS, now, true, now)).isZero();
        }
        assertThat(pacer.delayMillis(999 * MILLIS, 2000 * MILLIS, true, 12_000 * MILLIS))
                .isZero();
    }

    @Test
    void itIsStuckOnlyWhileEveryScanFails() {
        long now = 0;
        for (; now <= 10_000 * MILLIS; now += 500 * MILLIS) {
            pacer.delayMillis(MILLIS, now, false, now);
            assertThat(pacer.isStuck(now)).isFalse();
        }
        assertThat(pacer.isStuck(now)).isTrue();
        pacer.delayMillis(MILLIS, now, true, now);
        pacer.delayMillis(MILLIS, now, false, now);
        assertThat(pacer.isStuck(now)).isFalse();
    }
}
