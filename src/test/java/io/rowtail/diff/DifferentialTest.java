package io.rowtail.diff;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Contents;
import io.rowtail.testing.Contents.Difference;
import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryPages;
import io.rowtail.testing.RandomWork;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real SQLite runs random workloads, and says what each commit changed. {@code -Dseed=N} runs others. */
class DifferentialTest {
    private static final long SEED = Long.getLong("seed", 1);

    @TempDir
    Path folder;

    private record Version(MemoryPages pages, Contents contents) {}

    @ParameterizedTest
    @CsvSource({
        "512, 0, UTF-8, FULL",
        "512, 32, UTF-8, NONE",
        "1024, 0, UTF-16le, INCREMENTAL",
        "4096, 12, UTF-8, NONE",
        "8192, 0, UTF-16be, FULL",
        "65536, 0, UTF-8, NONE"
    })
    void eachCommitYieldsExactlyItsChanges(int pageSize, int reserved, String encoding, String autoVacuum)
            throws SQLException {
        Path file = folder.resolve("test.db");
        if (reserved > 0) {
            Local.reserveBytes(file, pageSize, reserved);
        }
        String layout = "PRAGMA page_size = %d; PRAGMA encoding = '%s'; PRAGMA auto_vacuum = %s;"
                .formatted(pageSize, encoding, autoVacuum);
        try (Connection db = Local.connect(file)) {
            Version before = new Version(Diffs.NOTHING, new Contents());
            Differ differ = Diffs.at(before.pages());
            Contents mirror = new Contents();
            Local.execute(db, layout + RandomWork.SCHEMA);
            RandomWork work = new RandomWork(db, SEED * 100_003 + pageSize + reserved);
            for (int step = 0; step < 120; step++) {
                Version after = new Version(MemoryPages.of(file), Contents.select(db));
                List<RowChange> changes = Diffs.next(differ, before.pages(), after.pages());
                assertExact(changes, before, after);
                changes.forEach(mirror::apply);
                assertSameIndex(
                        differ,
                        Diffs.at(after.pages()),
                        Math.max(before.pages().pageCount(), after.pages().pageCount()));
                before = after;
                work.step();
            }
            mirror.assertMirrors(before.contents());
            assertThat(differ.image().usableSize()).isEqualTo(pageSize - reserved);
            assertExact(Diffs.snapshot(before.pages()), new Version(Diffs.NOTHING, new Contents()), before);
        }
    }

    /** As in a catch-up, after a restore, and in the diff command. */
    @Test
    void anyTwoVersionsYieldExactlyTheirDifference() throws SQLException {
        List<Version> versions = new ArrayList<>();
        for (String layout : List.of("", "PRAGMA encoding = 'UTF-16le';", "PRAGMA page_size = 1024;")) {
            Path file = folder.resolve(versions.size() + ".db");
            try (Connection db = Local.connect(file)) {
                Local.execute(db, "PRAGMA page_size = 512;" + layout + RandomWork.SCHEMA);
                RandomWork work = new RandomWork(db, SEED);
                for (int step = 1; step <= 48; step++) {
                    work.step();
                    if (step % (layout.isEmpty() ? 8 : 48) == 0) {
                        versions.add(new Version(MemoryPages.of(file), Contents.select(db)));
                        Local.execute(db, step % 16 == 0 ? "VACUUM" : "ANALYZE");
                    }
                }
            }
        }
        for (Version before : versions) {
            for (Version after : versions) {
                assertExact(Diffs.between(before.pages(), after.pages()), before, after);
            }
        }
    }

    private static void assertExact(List<RowChange> changes, Version before, Version after) {
        List<Difference> expected = before.contents().differencesTo(after.contents());
        Set<Difference> missing = new HashSet<>(expected);
        Set<String> pastDeletes = new HashSet<>();
        for (RowChange change : changes) {
            assertThat(missing.remove(Difference.of(change)))
                    .withFailMessage(() -> "Unexpected " + change)
                    .isTrue();
            if (change.after() != null) {
                pastDeletes.add(change.table().name());
            } else {
                assertThat(pastDeletes).doesNotContain(change.table().name());
            }
        }
        assertThat(missing.stream().limit(3)).isEmpty();
    }

    private static void assertSameIndex(Differ kept, Differ rebuilt, int pageCount) {
        for (int page = 1; page <= pageCount; page++) {
            if (kept.pageIndex().parent(page) != rebuilt.pageIndex().parent(page)
                    || kept.pageIndex().isOverflow(page) != rebuilt.pageIndex().isOverflow(page)) {
                throw new AssertionError("The index differs from a rebuild at page " + page);
            }
        }
    }
}
