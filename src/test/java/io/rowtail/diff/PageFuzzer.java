package io.rowtail.diff;

import io.rowtail.RowtailException;
import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryPages;
import io.rowtail.testing.Patches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Damages a database with interior pages and overflow chains, and reads it in every way. Only clear errors may come. */
public final class PageFuzzer {
    static final MemoryPages VALID = sample();

    private PageFuzzer() {}

    private static MemoryPages sample() {
        try {
            Path file = Files.createTempFile("fuzz", ".db");
            MemoryPages pages = MemoryPages.of(Local.run(file, """
                    PRAGMA page_size = 512;
                    CREATE TABLE a(k INTEGER PRIMARY KEY, v); CREATE TABLE b(k TEXT PRIMARY KEY, v REAL);
                    CREATE TABLE c(k, v, PRIMARY KEY (k)) WITHOUT ROWID;
                    INSERT INTO a SELECT i, zeroblob(iif(i = 9, 1500, 60)) FROM %1$s;
                    INSERT INTO b SELECT 'k' || i, i FROM %1$s;
                    INSERT INTO c SELECT i, printf('%%.*c', iif(i %% 7 = 0, 300, 40), 'x') FROM %1$s""".formatted(Local.series(20))));
            Files.delete(file);
            return pages;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void fuzzerTestOneInput(byte[] input) {
        MemoryPages damaged = VALID.copy();
        Patches.apply(input, 0, damaged.bytes);
        attempt(() -> Diffs.snapshot(damaged));
        attempt(() -> Diffs.between(damaged, VALID));
        attempt(() -> {
            Differ differ = Diffs.at(VALID);
            Diffs.next(differ, VALID, damaged);
            differ.tables()
                    .forEach(table -> TableScan.forEach(
                            differ.image(), differ.catalog(), table.table().name(), row -> {}));
            Diffs.next(differ, damaged, VALID);
        });
    }

    private static void attempt(Runnable read) {
        try {
            read.run();
        } catch (RowtailException expected) {
            // The only way in which damage may show.
        }
    }
}
