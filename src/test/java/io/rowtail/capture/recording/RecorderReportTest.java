package io.rowtail.capture.recording;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.capture.Status.State;
import io.rowtail.live.files.GapException;
import io.rowtail.store.Store;
import io.rowtail.store.StoreMemory;
import io.rowtail.store.TemporaryDisk;
import io.rowtail.testing.FakeScheduler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecorderReportTest {
    private final FakeScheduler clock = new FakeScheduler();
    private final List<String> warnings = new ArrayList<>();

    @AutoClose
    private final TemporaryDisk disk = new TemporaryDisk();

    private RecorderReport report;

    @BeforeEach
    void create() throws IOException {
        Store store = Store.create(disk, Path.of("/app.db"), new Store.Limits(1 << 20, 0), new StoreMemory());
        report = new RecorderReport(store, new Jobs(clock, clock, failure -> {}), warnings::add, () -> {});
    }

    @ParameterizedTest
    @CsvSource({"MISSED, true, wal.keep.open=true", "UNJOURNALLED, false, journal_mode=WAL"})
    void scansThatKeepBeingCutShortAreReportedWithTheRemedy(GapException.Kind kind, boolean isWal, String remedy) {
        for (int second = 0; second < 10; second++) {
            cutShort(kind, isWal);
            clock.advanceMillis(1000);
            report.entered(JournalSink.Phase.COPY);
        }
        assertThat(report.state()).isEqualTo(State.WAITING);
        assertThat(report.problem()).contains("a miss", "Nothing is lost", remedy);
        assertThat(warnings).singleElement().asString().contains(remedy);

        report.entered(JournalSink.Phase.LEVEL);
        assertThat(report.state()).isNotEqualTo(State.WAITING);
    }

    @Test
    void oneThatIsSoonFollowedByAWholeScanIsNot() {
        cutShort(GapException.Kind.MISSED, true);
        clock.advanceMillis(1000);
        report.entered(JournalSink.Phase.LEVEL);
        clock.advanceMillis(60_000);
        assertThat(report.state()).isNotEqualTo(State.WAITING);
        assertThat(warnings).isEmpty();
    }

    private void cutShort(GapException.Kind kind, boolean isWal) {
        GapException gap = new GapException(kind, "a miss");
        report.gap(gap);
        report.cutShort(gap, isWal);
    }
}
