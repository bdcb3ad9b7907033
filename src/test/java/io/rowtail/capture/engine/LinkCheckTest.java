package io.rowtail.capture.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.FakeScheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LinkCheckTest {
    private static final long MINUTE_MILLIS = 60_000;

    private final FakeScheduler scheduler = new FakeScheduler();
    private final List<String> warnings = new ArrayList<>();
    private Path first;
    private Path link;

    @BeforeEach
    void linkToAFile(@TempDir Path folder) throws IOException {
        first = Files.createFile(folder.toRealPath().resolve("v1.db"));
        link = Files.createSymbolicLink(first.resolveSibling("app.db"), first);
    }

    @Test
    void aLinkThatLeadsToAnotherFileIsReportedOnce() throws IOException {
        new LinkCheck(link, first, scheduler, warnings::add);
        scheduler.advanceMillis(MINUTE_MILLIS);
        Files.delete(link);
        scheduler.advanceMillis(MINUTE_MILLIS);
        assertThat(warnings).isEmpty();

        Files.createSymbolicLink(link, Files.createFile(first.resolveSibling("v2.db")));
        scheduler.advanceMillis(MINUTE_MILLIS);

        assertThat(warnings).singleElement().asString().contains("v2.db, whose changes are not sent");
    }

    @Test
    void nothingRunsWithoutALinkOrOnceCancelled() {
        new LinkCheck(first, first, scheduler, warnings::add);
        assertThat(scheduler.isIdle()).isTrue();

        new LinkCheck(link, first, scheduler, warnings::add).cancel();
        scheduler.advanceMillis(MINUTE_MILLIS);
        assertThat(scheduler.isIdle()).isTrue();
    }
}
