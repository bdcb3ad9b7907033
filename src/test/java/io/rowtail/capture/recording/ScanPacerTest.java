package io.rowtail.capture.recording;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ScanPacerTest {
    private static final long MILLIS = 1_000_000;

    private final ScanPacer pacer = new ScanPacer();

    @Test
    void scansTakeATenthOfTheTimeAndARestThatHasPassedCounts() {
        assertThat(pacer.delayMillis(999 * MILLIS, 0, true, 0)).isEqualTo(9000);
        assertThat(pacer.delayMillis(999 * MILLIS, 0, true, 4000 * MILLIS)).isEqualTo(5000);
        assertThat(pacer.delayMillis(999 * MILLIS, 0, true, 60_000 * MILLIS)).isZero();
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
