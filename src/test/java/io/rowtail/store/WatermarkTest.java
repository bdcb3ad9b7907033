package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import org.junit.jupiter.api.Test;

class WatermarkTest {
    private static final UUID STORE = UUID.randomUUID();

    private final Watermark watermark = new Watermark(STORE, null);

    @Test
    void aCommitWithEventsStaysUntilItsLastIsAcknowledged() {
        watermark.markDecoded(1, true);
        watermark.markDecoded(2, true);

        assertThat(watermark.releasable(null)).isEqualTo(-1);
        assertThat(watermark.releasable(at(STORE, 2, 1))).isEqualTo(1);
        assertThat(watermark.releasable(at(STORE, 2, Position.END))).isEqualTo(2);
    }

    @Test
    void commitsWithoutEventsGoWithTheOneBefore() {
        watermark.markDecoded(1, true);
        watermark.markDecoded(3, false);

        assertThat(watermark.releasable(at(STORE, 1, 1))).isZero();
        assertThat(watermark.releasable(at(STORE, 1, Position.END))).isEqualTo(3);
    }

    @Test
    void aCommitStaysUntilItIsDecodedEvenIfItIsAcknowledged() {
        watermark.markDecoded(1, true);

        assertThat(watermark.releasable(at(STORE, 5, Position.END))).isEqualTo(1);
    }

    @Test
    void olderAndForeignPositionsAreIgnored() {
        assertThat(watermark.acknowledge(at(STORE, 2, 1))).isTrue();
        assertThat(watermark.acknowledge(at(STORE, 1, Position.END))).isFalse();
        assertThat(watermark.acknowledge(at(UUID.randomUUID(), 9, 1))).isFalse();

        assertThat(watermark.acknowledged()).isEqualTo(at(STORE, 2, 1));
    }

    private static Position at(UUID store, long transaction, int section) {
        return new Position(store, 0, 0, 0, transaction, section, 0);
    }
}
