package io.rowtail.diff;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryPages;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HandedOverIndexTest {
    @Test
    void aDifferThatStopsAfterAnyStepKnowsWhichVersionItsIndexHas(@TempDir Path folder) {
        Path file = Local.run(folder.resolve("test.db"), "CREATE TABLE t(v); INSERT INTO t VALUES (zeroblob(9000))");
        MemoryPages before = MemoryPages.of(file);
        MemoryPages after = MemoryPages.of(
                Local.run(file, "DELETE FROM t; INSERT INTO t SELECT zeroblob(3000 + i) FROM " + Local.series(6)));
        List<RowChange> expected = Diffs.between(before, after);

        boolean hasMore = true;
        for (int steps = 1; hasMore; steps++) {
            Differ stopped = Diffs.at(before);
            try (Step work = stopped.next(before, after, before.changedIn(after), (change, section, index) -> {})) {
                for (int i = 0; i < steps; i++) {
                    hasMore = work.advance();
                }
            }
            MemoryPages indexed = stopped.isIndexed() ? after : before;
            Differ successor = new Differ(before, DiffScope.of(table -> true), Diffs.SPILL, Diffs.LAYOUTS);
            successor
                    .index(requireNonNull(stopped.keepIndex()), indexed, indexed.changedIn(before))
                    .finish();

            assertThat(Diffs.next(successor, before, after))
                    .as("after %d steps", steps)
                    .isEqualTo(expected);
        }
    }
}
