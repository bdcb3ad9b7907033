package io.rowtail.live.wal;

import static io.rowtail.live.wal.PinPolicy.Stance.ALLOW_RECOVERY;
import static io.rowtail.live.wal.PinPolicy.Stance.ALLOW_RESET;
import static io.rowtail.live.wal.PinPolicy.Stance.BLOCK_RESET;
import static io.rowtail.live.wal.PinPolicy.Stance.RELEASE;
import static io.rowtail.live.wal.PinPolicy.Stance.STAY;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.WalIndex;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against a pretended application and clock. */
class PinPolicyTest {
    private static final int FRAME_BYTES = 4096 + 24;

    private long now = Long.MAX_VALUE - 1000; // Only differences count.
    private final PinPolicy policy = new PinPolicy(now);
    private long salts = 1;
    private int frames;
    private int attempted;
    private int backfilled;
    private int accepted;
    private int copied;
    private boolean isSpilling;

    @Test
    void allowsAResetOnlyOnceAllIsCopiedAndBackfilled() {
        frames = 1000;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
        checkpoint();
        assertThat(stance()).isEqualTo(BLOCK_RESET);
        copied = 1000;
        assertThat(stance()).isEqualTo(ALLOW_RESET);
        frames++;
        copied++;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
    }

    @Test
    void aCopyOfAnEarlierLogCountsForNothing() {
        frames = 10;
        checkpoint();
        assertThat(policy.next(index(), false, new PinPolicy.Progress(salts - 1, 10, 10), now))
                .isEqualTo(BLOCK_RESET);
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 2500, 5000, 7500, 50_000})
    void withTheCopyStuckItLetsGoWithinTheBoundAndNoSooner(int cycle) {
        do {
            frames += cycle;
            checkpoint();
        } while (stance() != RELEASE);

        long bound = Math.max(64 << 20, 3L * cycle * FRAME_BYTES);
        assertThat((long) frames * FRAME_BYTES)
                .isLessThanOrEqualTo(bound)
                .isGreaterThan(bound - (long) cycle * FRAME_BYTES);
        frames++;
        assertThat(stance()).isEqualTo(RELEASE);
        reset();
        frames = cycle;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
    }

    @Test
    void aLogThatWouldBeLargeAnywayStaysPinned() {
        for (frames = 1000; frames < 1_000_000; frames += 1000) {
            attempted = backfilled = 500; // The application has a long reader.
            assertThat(stance()).isEqualTo(BLOCK_RESET);
        }
    }

    @Test
    void aLargeTransactionNeedNotBeCopiedOnceTheNextCannotReachIt() {
        frames = 7500;
        checkpoint();
        stance();
        frames = 15_000;
        checkpoint();
        accepted = frames;
        copied = 7000;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
        copied = 7500;
        assertThat(stance()).isEqualTo(RELEASE);
        accepted = 7500;
        assertThat(stance()).as("with a commit that the follower has not seen").isEqualTo(BLOCK_RESET);
    }

    @Test
    void aCommitWhoseCheckpointItTurnedAwayIsACycle() {
        assertThat(stance()).isEqualTo(ALLOW_RESET);
        frames = 7500;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
        frames = 15_000;
        checkpoint();
        assertThat(stance()).isEqualTo(BLOCK_RESET);
        frames = 22_500;
        checkpoint();
        assertThat(stance()).isEqualTo(RELEASE);
    }

    @Test
    void withAllCopiedItStepsAsideDuringACheckpointOfAHalfFullLog() {
        for (frames = 1000; frames * FRAME_BYTES <= 32 << 20; frames++) {
            accepted = copied = attempted = frames;
            assertThat(stance()).isEqualTo(BLOCK_RESET);
        }
        accepted = copied = attempted = frames;
        assertThat(stance()).isEqualTo(RELEASE);
        frames++;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
    }

    @Test
    void waitingAndSpinningTakeTurns() {
        List<String> ways = new ArrayList<>();
        for (frames = 1000; frames < 1010; frames++) {
            attempted = frames;
            stance();
            ways.add((policy.takeCheckpointToAwait() ? "wait" : "") + (policy.shouldSpin(now) ? "spin" : ""));
            assertThat(policy.takeCheckpointToAwait()).isFalse();
        }
        assertThat(String.join(" ", ways)).isEqualTo("wait spin spin spin spin wait wait wait wait spin");

        frames--;
        backfilled = frames;
        pass(Duration.ofMillis(1));
        stance();
        assertThat(policy.shouldSpin(now)).isFalse();
    }

    @Test
    void aSpillingTransactionGetsItsCheckpoint() {
        isSpilling = true;
        assertThat(stance()).isEqualTo(BLOCK_RESET);
        isSpilling = false;
        assertThat(stance()).isEqualTo(ALLOW_RESET);
    }

    @Test
    void aWalIndexThatStaysTornIsLeftToRecovery() {
        WalIndex.State torn = new WalIndex.State(null, 0, 0, List.of());
        stance();
        assertThat(policy.next(torn, false, PinPolicy.Progress.NONE, now)).isEqualTo(STAY);
        pass(Duration.ofMillis(30));
        assertThat(policy.next(torn, false, PinPolicy.Progress.NONE, now)).isEqualTo(ALLOW_RECOVERY);
    }

    private void pass(Duration time) {
        now += time.toNanos();
    }

    private void checkpoint() {
        attempted = backfilled = frames;
    }

    private void reset() {
        salts++;
        frames = attempted = backfilled = accepted = copied = 0;
    }

    private WalIndex.State index() {
        WalIndex.Header header = new WalIndex.Header(0, new WalPosition(salts, frames, 0), false, 4096, 1);
        return new WalIndex.State(header, backfilled, attempted, List.of());
    }

    private PinPolicy.Stance stance() {
        return policy.next(index(), isSpilling, new PinPolicy.Progress(salts, accepted, copied), now);
    }
}
