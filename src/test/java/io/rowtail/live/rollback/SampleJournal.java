package io.rowtail.live.rollback;

import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryFile;
import io.rowtail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;

/** The journal of a real transaction that has spilled its cache several times, and the database from before it. */
record SampleJournal(MemoryFile journal, MemoryFile before) {
    static final int PAGE_SIZE = 512;
    private static final SampleJournal ORIGINAL = write();

    static SampleJournal copy() throws IOException {
        return new SampleJournal(new MemoryFile(ORIGINAL.journal.bytes.clone()), ORIGINAL.before);
    }

    private static SampleJournal write() {
        try (Scratch scratch = new Scratch()) {
            Path file = Local.run(
                    scratch.file("sample.db"),
                    "PRAGMA page_size = 512; CREATE TABLE t AS SELECT i, printf('%.400c', 'a') AS v FROM "
                            + Local.series(50) + "; DELETE FROM t WHERE i > 40");
            MemoryFile before = new MemoryFile(Files.readAllBytes(file));
            try (Connection db = Local.connect(file)) {
                Local.execute(
                        db,
                        "PRAGMA synchronous = FULL; PRAGMA cache_size = 10; BEGIN; UPDATE t SET v = upper(v);"
                                + " INSERT INTO t SELECT * FROM t LIMIT 2");
                return new SampleJournal(new MemoryFile(Files.readAllBytes(Path.of(file + "-journal"))), before);
            }
        } catch (IOException | SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    RollbackJournal open() {
        return new RollbackJournal(journal, PAGE_SIZE);
    }
}
