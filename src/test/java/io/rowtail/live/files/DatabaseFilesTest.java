package io.rowtail.live.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseFilesTest {
    @Test
    void aFileThatIsMovedBehindALinkIsOutOfPlace(@TempDir Path folder) throws IOException {
        Path database = Files.createFile(folder.resolve("app.db"));
        DatabaseFiles files = new DatabaseFiles(database);
        try {
            Path moved = Files.move(database, folder.resolve("moved.db"));
            Files.createSymbolicLink(database, moved);
            assertThat(files.isInPlace()).isFalse();
            assertThatThrownBy(files::stampInPlace).isInstanceOf(GapException.class);

            Files.delete(database);
            Files.move(moved, database);
            assertThat(files.isInPlace()).isTrue();
        } finally {
            files.close();
        }
    }

    @Test
    void aDirectoryThatIsMovedBehindALinkTakesTheSideFilesAlong(@TempDir Path folder) throws IOException {
        Path data = Files.createDirectory(folder.resolve("data"));
        DatabaseFiles files = new DatabaseFiles(Files.createFile(data.resolve("app.db")));
        try {
            Files.createSymbolicLink(data, Files.move(data, folder.resolve("moved")));
            assertThat(files.isInPlace()).isTrue();
        } finally {
            files.close();
        }
    }
}
