package io.rowtail.capture.recording;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HoldPolicyTest {
    private static final long MILLIS = 1_000_000;

    private final HoldPolicy policy = new HoldPolicy(false);
    private long now = -5000 * MILLIS;

    @Test
    void missesNowAndThenNeverLeadToAHold() {
        for (int i = 0; i < 100; i++) {
            policy.scanEnded(now);
            now += 1100 * MILLIS;
            assertThat(policy.missed(now)).isTrue();
            assertThat(policy.shouldHold(now, true)).isFalse();
        }
    }

    @Test
    void repeatedMissesLeadToAHoldThatEndsWithTheCommits() {
        missInQuickSuccession(3);
        assertThat(policy.shouldHold(now, true)).isFalse();
        missInQuickSuccession(1);
        assertThat(policy.shouldHold(now, true)).isTrue();
        policy.scanEnded(now);
        for (int i = 0; i < 100; i++) {
            now += 90 * MILLIS;
            assertThat(policy.shouldHold(now, true)).isTrue();
            policy.active(now);
        }
        now += 110 * MILLIS;
        assertThat(policy.shouldHold(now, true)).isFalse();

        policy.active(now);
        assertThat(policy.shouldHold(now, true)).as("a commit alone").isFalse();
        policy.missed(now);
        assertThat(policy.shouldHold(now, true)).as("the next miss").isTrue();
    }

    @Test
    void anAccountThatCannotCloseHoldsOnlyForAScanThatKeepsFailing() {
        missInQuickSuccession(20);
        assertThat(policy.shouldHold(now, false)).isFalse();
        for (int i = 0; i < HoldPolicy.FAILED_SCANS; i++) {
            assertThat(policy.missed(now)).isFalse();
        }
        now += 60_000 * MILLIS;
        assertThat(policy.shouldHold(now, false)).isTrue();
        policy.scanEnded(now);
        policy.active(now);
        assertThat(policy.shouldHold(now, false)).isFalse();
    }

    @Test
    void keepingOpenHoldsAlways() {
        HoldPolicy always = new HoldPolicy(true);
        always.scanEnded(now);
        assertThat(always.shouldHold(now + 60_000 * MILLIS, false)).isTrue();
    }

    private void missInQuickSuccession(int times) {
        for (int i = 0; i < times; i++) {
            policy.scanEnded(now);
            now += 10 * MILLIS;
            policy.missed(now);
        }
    }
}
