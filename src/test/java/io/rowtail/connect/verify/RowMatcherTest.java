package io.rowtail.connect.verify;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.diff.SortBudget;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowMatcherTest {
    private static final int ABSENT = 0;

    @TempDir
    Path directory;

    /** With enough rows that both sides go to their files. */
    @Test
    void findsExactlyTheKeysWhoseRowIsNoVersionOfTheSource() {
        Random random = new Random(1);
        List<String> expected = new ArrayList<>();
        try (RowFile source = file();
                RowFile sink = file()) {
            for (int i = 0; i < 30_000; i++) {
                String key = i == 7 ? "k".repeat(100_000) : "k" + i;
                // The snapshot's version, and then some changes.
                List<Integer> versions = random.ints(random.nextInt(20) == 0 ? 3 : 1, 0, 10)
                        .boxed()
                        .toList();
                for (int v = versions.get(0) == ABSENT ? 1 : 0; v < versions.size(); v++) {
                    source.add(row(key, versions.get(v)), v, versions.get(v) != ABSENT, new Value.Int(i));
                }
                int copy = random.nextInt(50) > 0 ? versions.get(random.nextInt(versions.size())) : random.nextInt(2);
                if (copy != ABSENT) {
                    sink.add(row(key, copy), RowFile.SINK, true);
                }
                if (!versions.contains(copy)) {
                    expected.add("[%s] %b %s"
                            .formatted(
                                    key,
                                    copy == ABSENT,
                                    versions.get(versions.size() - 1) == ABSENT ? "" : List.of(i)));
                }
            }

            for (int again = 0; again < 2; again++) {
                List<String> found = new ArrayList<>();
                RowMatcher.match(
                        "t",
                        source,
                        sink,
                        row -> found.add("%s %b %s"
                                .formatted(
                                        CellBytes.read(row.key()),
                                        row.inSink() == RowFile.ABSENT,
                                        row.stored() == null ? "" : CellBytes.read(row.stored()))));
                assertThat(found).hasSizeGreaterThan(200).containsExactlyInAnyOrderElementsOf(expected);
            }
        }
    }

    @Test
    void twoRowsWithOneKeyAreNoVerdict() {
        try (RowFile source = file();
                RowFile sink = file()) {
            source.add(row("k", 1), RowFile.SNAPSHOT, true, Value.NULL);
            sink.add(row("k", 1), RowFile.SINK, true);
            sink.add(row("k", 1), RowFile.SINK, true);

            assertThatThrownBy(() -> RowMatcher.match("orders", source, sink, row -> {}))
                    .hasMessageContaining("table orders has two rows with one key");
        }
    }

    @Test
    void aRowThatSharesItsKeyIsNoVersionOfTheOther() {
        try (RowFile source = file();
                RowFile sink = file()) {
            source.add(row("k", 1), RowFile.SNAPSHOT, true, Value.NULL);
            source.add(row("k", 2), RowFile.SNAPSHOT, true, Value.NULL);
            sink.add(row("k", 2), RowFile.SINK, true);

            assertThatThrownBy(() -> RowMatcher.match("orders", source, sink, row -> {}))
                    .hasMessageContaining("Two of the source's rows have one key");
        }
    }

    /** Its versions differ only at the end of a long value. */
    private static RowFile.RowCells row(String key, int version) {
        return (i, out) -> out.add(i == 0 ? key : "-".repeat(300) + version);
    }

    private RowFile file() {
        return new RowFile(new SpillSpace(directory, 0, new SortBudget()), 1, 2);
    }
}
