package io.rowtail.connect.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.diff.SortBudget;
import io.rowtail.diff.SpillSpace;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RowVersionsTest {
    @TempDir
    Path directory;

    /** With enough rows that both sides go to their files. */
    @Test
    void findsExactlyTheKeysWhoseRowIsNoVersionOfTheSource() {
        Random random = new Random(1);
        Map<String, Long> sink = new HashMap<>();
        List<String> expected = new ArrayList<>();
        try (RowVersions history = new RowVersions(new SpillSpace(directory, 0, new SortBudget()))) {
            for (int i = 0; i < 30_000; i++) {
                String key = i == 7 ? "k".repeat(100_000) : "k" + i;
                // The snapshot's version, and then some changes.
                List<Long> versions = random.longs(random.nextInt(20) == 0 ? 3 : 1)
                        .map(hash -> hash % 10 == 0 ? RowVersions.ABSENT : hash)
                        .boxed()
                        .toList();
                for (int v = versions.get(0) == RowVersions.ABSENT ? 1 : 0; v < versions.size(); v++) {
                    history.add(
                            key.getBytes(StandardCharsets.UTF_8),
                            ("s" + i).getBytes(StandardCharsets.UTF_8),
                            versions.get(v),
                            v == 0);
                }
                long copy = random.nextInt(100) > 0 ? versions.get(random.nextInt(versions.size())) : random.nextInt(2);
                if (copy != RowVersions.ABSENT) {
                    sink.put(key, copy);
                }
                if (!versions.contains(copy)) {
                    expected.add(key + " " + copy + " "
                            + (versions.get(versions.size() - 1) == RowVersions.ABSENT ? "" : "s" + i));
                }
            }

            for (int again = 0; again < 2; again++) {
                List<String> found = new ArrayList<>();
                history.compare(
                        rows -> sink.forEach((key, hash) -> rows.accept(key.getBytes(StandardCharsets.UTF_8), hash)),
                        row -> found.add(text(row.key()) + " " + row.inSink() + " " + text(row.stored())));
                assertThat(found).hasSizeGreaterThan(200).containsExactlyInAnyOrderElementsOf(expected);
            }
        }
    }

    private static String text(byte[] bytes) {
        return bytes == null ? "" : new String(bytes, StandardCharsets.UTF_8);
    }
}
