package io.rowtail.connect;

import static org.awaitility.Awaitility.await;

import io.rowtail.RowtailException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OrphansTest {
    @Test
    void oneThatFailsToCloseStrandsNoOther(@TempDir Path directory) {
        AtomicInteger closed = new AtomicInteger();
        Runnable failing = () -> {
            closed.incrementAndGet();
            throw new RowtailException("The disk is full.");
        };
        Orphans.keep(directory.resolve("a"), failing, Duration.ZERO);
        Orphans.keep(directory.resolve("b"), failing, Duration.ZERO);

        await().atMost(Duration.ofSeconds(30)).until(() -> closed.get() == 2);
    }
}
