package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForeignFilesTest {
    @TempDir
    Path state;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "synced",
                "base",
                "lock",
                "wanted",
                "store.properties",
                "store.properties.new",
                "journal-0000000000000001",
                "notes.txt",
                "photos/cat.jpg"
            })
    void aDirectoryWithAnotherProgramsFileIsLeftAsItIs(String name) throws IOException {
        Path file = Files.writeString(create(name), "mine");

        assertThatThrownBy(() -> new DirectoryDisk(state))
                .isExactlyInstanceOf(RowtailException.class)
                .hasMessageContaining("holds " + Path.of(name).getName(0) + " and is not a Rowtail store");

        assertThat(file).hasContent("mine");
        assertThat(state.toFile().list()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lost+found/#12 .gitkeep",
                "lock wanted store.properties.new",
                "one/lock one/base two/store.properties",
                "lock base synced store.properties notes.txt"
            })
    void whatRowtailOrTheFileSystemLeavesIsAccepted(String names) throws IOException {
        for (String name : names.split(" ", -1)) {
            create(name);
        }
        new DirectoryDisk(state).close();
        assertThat(state.resolve("lock")).exists();
    }

    private Path create(String name) throws IOException {
        Path file = state.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.createFile(file);
    }
}
