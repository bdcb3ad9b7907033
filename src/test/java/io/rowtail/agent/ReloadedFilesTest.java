package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.agent.protocol.SecretFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadedFilesTest {
    @Test
    void anEditThatOnlyTheLoaderSawIsUndoneWithTheFile(@TempDir Path folder) throws IOException {
        Path file = write(Files.createTempFile(folder, "token", null), "first");
        Queue<String> edits = new ArrayDeque<>(List.of("mistake", "another mistake"));
        ReloadedFiles<String> files = new ReloadedFiles<>(
                List.of(file),
                () -> SecretFiles.read(edits.isEmpty() ? file : write(file, edits.remove()), "token"),
                "");
        assertThat(files.value()).isEqualTo("mistake");

        write(file, "first");
        files.refresh();
        assertThat(files.value()).isEqualTo("another mistake");

        write(file, "first");
        files.refresh();
        assertThat(files.value()).isEqualTo("first");
        assertThat(files.refresh()).isFalse();
    }

    private static Path write(Path file, String text) {
        try {
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
