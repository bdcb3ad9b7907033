package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rowtail.rig.Quickstart;
import io.rowtail.rig.Rig;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QuickstartIT {
    @Test
    void printsTheSamplesEventsAndLeavesNothingBehind(@TempDir Path temporary) throws IOException {
        Process quickstart = Jvm.command(List.of("-Djava.io.tmpdir=" + temporary), Quickstart.class)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        List<ProcessHandle> servers;
        try {
            assertThat(quickstart.inputReader(StandardCharsets.UTF_8).lines().limit(6))
                    .map(line -> line.split(" +", -1)[1])
                    .containsExactlyInAnyOrder("snapshot", "snapshot", "insert", "update", "delete", "tombstone");
            servers = quickstart.children().toList();
        } finally {
            quickstart.toHandle().destroy();
        }

        await().atMost(Rig.PATIENCE).until(() -> !quickstart.isAlive());
        assertThat(servers).hasSize(2).noneMatch(ProcessHandle::isAlive);
        assertThat(temporary).isEmptyDirectory();
    }
}
