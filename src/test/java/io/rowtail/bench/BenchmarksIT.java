package io.rowtail.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each benchmark on a tiny input. They check the rows that they get, and no time is judged. */
class BenchmarksIT {
    /** As bin/bench finds them. */
    static List<String> withoutKafka() throws IOException {
        try (Stream<Path> files = Files.list(Project.ROOT.resolve("src/test/java/io/rowtail/bench"))) {
            return files.map(file -> file.getFileName().toString().replace(".java", ""))
                    .filter(name -> name.endsWith("Bench") && !name.matches("KafkaBench|IncrementalBench"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("withoutKafka")
    void endsWithItsFigures(String name) throws Exception {
        Process bench = Jvm.command(
                        List.of("-Dbasedir=" + Project.ROOT, "-Druns=1", "-Dshrink=2000"),
                        Class.forName(getClass().getPackageName() + "." + name))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();

        assertThat(bench.inputReader().lines().toList()).anyMatch(line -> line.matches(".*\\d.*"));
        assertThat(bench.waitFor()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--sources=rowtail,agent,debezium,no_work",
                "--sources=rowtail --exactly-once --format=avro --columns=40"
            })
    void soDoesTheOneWithKafka(String options) throws IOException {
        String tiny = " --one-worker --runs=1 --rows=200 --commits=5 --warm-up=1";

        assertThat(KafkaBench.run(Rig.shared(), (options + tiny).split(" ", -1)))
                .isZero();
    }

    @Test
    void andTheOneOfIncrementalSnapshots() {
        assertThatNoException()
                .isThrownBy(
                        () -> IncrementalBench.run(Rig.shared(), Rig.shared().worker(), 200));
    }
}
