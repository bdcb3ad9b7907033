package io.rowtail.delta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Random;
import org.junit.jupiter.api.Test;

class PatchTest {
    @Test
    void thereIsNoPatchUnlessItIsSmaller() {
        Random random = new Random(1);
        assertThat(Patch.between(Edit.bytes(random, 500, 256), Edit.bytes(random, 500, 256)))
                .isEmpty();
        assertThat(Patch.between(new byte[8], new byte[8])).isEmpty();
        assertThat(Patch.between(new byte[80], new byte[80])).isPresent();
    }

    @Test
    void aBaseWithSwappedWordsPassesFossilsChecksumButNotThePatch() {
        String rest = "the rest of a value that is long enough to be copied";
        Patch patch = Patch.between(("leftrite" + rest).getBytes(UTF_8), ("leftrite" + rest + "!").getBytes(UTF_8))
                .orElseThrow();
        byte[] swapped = ("riteleft" + rest).getBytes(UTF_8);
        assertThat(FossilDelta.apply(swapped, patch.delta())).startsWith(swapped);
        assertThatThrownBy(() -> patch.apply(swapped)).isInstanceOf(DeltaException.class);
    }

    @Test
    void aFlippedBitInTheDeltaOrTheBaseNeverGivesAWrongResult() {
        Random random = new Random(2);
        int refused = 0;
        for (int seed = 0; seed < 3000; seed++) {
            Edit edit = new Edit(seed);
            Patch patch = Patch.between(edit.base, edit.target).orElse(null);
            if (patch == null) {
                continue;
            }
            byte[] victim = random.nextBoolean() ? edit.base : patch.delta();
            victim[random.nextInt(victim.length)] ^= (byte) (1 << random.nextInt(8));
            try {
                assertThat(patch.apply(edit.base)).as("seed %d", seed).isEqualTo(edit.target);
            } catch (DeltaException expected) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(1000);
    }
}
