package io.rowtail.live.files;

import io.rowtail.testing.Local;
import io.rowtail.testing.MemoryFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;

/** The side files of a real database, after {@value #COMMITS} commits of one frame each. */
final class SampleLog {
    static final int COMMITS = 4;
    static final int FRAME_BYTES = 24 + 512;
    private static final SampleLog ORIGINAL = write();

    final byte[] wal;
    final byte[] shm;

    private SampleLog(byte[] wal, byte[] shm) {
        this.wal = wal;
        this.shm = shm;
    }

    static SampleLog copy() {
        return new SampleLog(ORIGINAL.wal.clone(), ORIGINAL.shm.clone());
    }

    private static SampleLog write() {
        try {
            Path file = Files.createTempFile("sample", ".db");
            Local.run(file, "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; CREATE TABLE t(a)");
            try (Connection db = Local.connect(file)) {
                Local.execute(db, "INSERT INTO t VALUES ('row');".repeat(COMMITS));
                byte[] shm = Files.readAllBytes(Path.of(file + "-shm"));
                return new SampleLog(Files.readAllBytes(Path.of(file + "-wal")), Arrays.copyOf(shm, WalIndex.SIZE));
            } finally {
                Files.delete(file);
            }
        } catch (IOException | SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Where a frame, counted from 1, starts. */
    static int frame(int number) {
        return 32 + (number - 1) * FRAME_BYTES;
    }

    WalIndex index() throws IOException {
        return new WalIndex(new MemoryFile(shm));
    }

    WalIndex.Header header() {
        try {
            return index().read().header();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    WalFile file(int length) throws IOException {
        return new WalFile(new MemoryFile(Arrays.copyOf(wal, length)));
    }

    WalFile file() throws IOException {
        return file(wal.length);
    }
}
