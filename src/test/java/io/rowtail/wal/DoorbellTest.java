package io.rowtail.wal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoorbellTest {
    private final AtomicBoolean rung = new AtomicBoolean();

    @TempDir
    Path directory;

    @Test
    void ringsWhenAFileIsWritten() throws IOException {
        Path log = Files.createFile(directory.resolve("app.db-wal"));
        Doorbell bell = new Doorbell(List.of(directory), () -> rung.set(true));
        await().until(bell::isListening);
        assertThat(rung).isFalse();

        Files.writeString(log, "a frame");

        await().untilTrue(rung);
        assertThat(bell.isListening()).isFalse();
    }

    @Test
    void doesNotClaimToListenWhereItCannot() {
        Doorbell bell = new Doorbell(List.of(directory, directory.resolve("gone")), () -> rung.set(true));

        await().untilTrue(rung);
        assertThat(bell.isListening()).isFalse();
    }
}
