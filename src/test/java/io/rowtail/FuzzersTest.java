package io.rowtail;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.rowtail.delta.DeltaFuzzer;
import io.rowtail.diff.PageFuzzer;
import io.rowtail.format.RecordFuzzer;
import io.rowtail.live.files.WalFuzzer;
import io.rowtail.live.rollback.RollbackFuzzer;
import io.rowtail.store.JournalFuzzer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replays what {@code bin/fuzz} has found, and a few seeded inputs so that the fuzzers keep working. */
class FuzzersTest {
    @ParameterizedTest
    @ValueSource(
            classes = {
                PageFuzzer.class,
                RecordFuzzer.class,
                WalFuzzer.class,
                RollbackFuzzer.class,
                JournalFuzzer.class,
                DeltaFuzzer.class
            })
    void damageNeverEscapesAsAnUnclearFailure(Class<?> fuzzer) throws IOException {
        List<byte[]> inputs = new ArrayList<>();
        Path findings =
                Path.of("src/test/resources/findings", fuzzer.getSimpleName().replace("Fuzzer", ""));
        try (Stream<Path> files = Files.exists(findings) ? Files.list(findings) : Stream.empty()) {
            for (Path file : files.toList()) {
                inputs.add(Files.readAllBytes(file));
            }
        }
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            inputs.add(new byte[random.nextInt(40)]);
            random.nextBytes(inputs.get(inputs.size() - 1));
        }
        for (byte[] input : inputs) {
            assertThatCode(() ->
                            fuzzer.getMethod("fuzzerTestOneInput", byte[].class).invoke(null, input))
                    .doesNotThrowAnyException();
        }
    }
}
