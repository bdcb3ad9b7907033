package io.rowtail.delta;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FossilDeltaTest {
    private static final byte[] HELLO = ascii("hello world");

    @Test
    void anyEditRoundTripsAndCostsLittleMoreThanTheTarget() {
        for (int seed = 0; seed < 3000; seed++) {
            Edit edit = new Edit(seed);
            byte[] delta = FossilDelta.create(edit.base, edit.target);
            assertThat(FossilDelta.apply(edit.base, delta)).as("seed %d", seed).isEqualTo(edit.target);
            assertThat(delta.length).as("seed %d", seed).isLessThanOrEqualTo(edit.target.length + 16);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 26, 256})
    void aSmallOverwriteOrInsertionGivesASmallDelta(int alphabet) {
        Random random = new Random(alphabet);
        byte[] base = Edit.bytes(random, 32_000, alphabet);
        for (int growth : new int[] {0, 7, 16}) {
            byte[] target = Arrays.copyOf(base, base.length + growth);
            System.arraycopy(base, 9001, target, 9001 + growth, base.length - 9001);
            System.arraycopy(Edit.bytes(random, 16, 256), 0, target, 9001, 16);
            assertThat(FossilDelta.create(base, target)).hasSizeLessThan(80);
        }
    }

    @Test
    void aDeltaCutShortAnywhereIsRefused() {
        for (int seed = 0; seed < 40; seed++) {
            Edit edit = new Edit(seed);
            byte[] delta = FossilDelta.create(edit.base, edit.target);
            for (int length = 0; length < delta.length; length++) {
                byte[] cut = Arrays.copyOf(delta, length);
                assertThatThrownBy(() -> FossilDelta.apply(edit.base, cut)).isInstanceOf(DeltaException.class);
            }
        }
    }

    @Test
    void aCopyOfLengthZeroRunsToTheEndOfTheBase() {
        assertThat(FossilDelta.apply(HELLO, ascii("B\n6:hello 0@6,19x_VR;"))).isEqualTo(HELLO);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            B/B@0,19x_VS;     | fails the checksum
            B/B@1,19x_VR;     | ends at byte 12 of the base, which has 11
            B/B@3~~~~~,19x_VR;| of the base
            B/0@C,19x_VR;     | of the base
            B/z:hello         | of the delta
            C/B@0,19x_VR;     | hold 11 bytes, and its header says 12
            A/B@0,19x_VR;     | hold 11 bytes, and its header says 10
            v0000/B@0,19x_VR; | its header says 973078528
            3~~~~~/0;         | the limit is 1000000000
            400000/0;         | expected a 32-bit number
            B/B@,19x_VR;      | expected a 32-bit number at byte 4
            B/B#0,19x_VR;     | expected a separator at byte 3
            B/B@0,19x_VR;0    | expected the end
            """)
    void damageIsNamed(String delta, String problem) {
        assertThatThrownBy(() -> FossilDelta.apply(HELLO, ascii(delta.replace('/', '\n'))))
                .isInstanceOf(DeltaException.class)
                .hasMessageContaining(problem);
    }

    private static byte[] ascii(String text) {
        return text.getBytes(ISO_8859_1);
    }
}
