package io.rowtail.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Both directions against the real {@code fossil}. */
class FossilProgramTest {
    private static final int EDITS = 100;

    @TempDir
    Path folder;

    @Test
    void weApplyWhatFossilCreates() throws Exception {
        for (int seed = 0; seed < EDITS; seed++) {
            Edit edit = new Edit(seed);
            assertThat(FossilDelta.apply(edit.base, createdByFossil(edit)))
                    .as("seed %d", seed)
                    .isEqualTo(edit.target);
        }
    }

    @Test
    void fossilAppliesWhatWeCreate() throws Exception {
        for (int seed = 0; seed < EDITS; seed++) {
            Edit edit = new Edit(seed);
            byte[] delta = FossilDelta.create(edit.base, edit.target);
            Files.write(folder.resolve("base"), edit.base);
            Files.write(folder.resolve("delta"), delta);
            fossil("test-delta-apply", "base", "delta", "result");
            assertThat(folder.resolve("result")).as("seed %d", seed).hasBinaryContent(edit.target);
            // Release builds of fossil do not verify the checksum, so compare it with the one that fossil writes.
            byte[] theirs = createdByFossil(edit);
            assertThat(checksumDigits(delta, edit)).isEqualTo(checksumDigits(theirs, edit));
        }
    }

    private static byte[] checksumDigits(byte[] delta, Edit edit) {
        int digits = (Long.toBinaryString(FossilDelta.checksum(edit.target)).length() + 5) / 6;
        return Arrays.copyOfRange(delta, delta.length - 1 - digits, delta.length);
    }

    private byte[] createdByFossil(Edit edit) throws Exception {
        Files.write(folder.resolve("base"), edit.base);
        Files.write(folder.resolve("target"), edit.target);
        fossil("test-delta-create", "base", "target", "delta");
        return Files.readAllBytes(folder.resolve("delta"));
    }

    private void fossil(String... arguments) throws Exception {
        ProcessBuilder command = new ProcessBuilder("fossil").directory(folder.toFile());
        command.command().addAll(Arrays.asList(arguments));
        try {
            Process process = command.redirectErrorStream(true).start();
            assertThat(process.waitFor()).as(process.inputReader().readLine()).isZero();
        } catch (IOException e) {
            abort("The fossil program is not installed, so deltas are not compared with it.");
        }
    }
}
