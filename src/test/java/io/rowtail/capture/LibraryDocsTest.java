package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.testing.Jvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LibraryDocsTest extends CaptureFixture {
    @Test
    void theExampleRunsAsPrinted() throws IOException {
        app.create(database, "CREATE TABLE users(id INTEGER PRIMARY KEY, plan); INSERT INTO users VALUES (1, 'free')");
        String example = Files.readString(Path.of("docs/library.md")).split("```(java)?", -1)[1];
        Path source = Files.writeString(folder.resolve("Follow.java"), example);
        ProcessBuilder command = Jvm.command(List.of(), Object.class, database, store);
        command.command().replaceAll(word -> word.equals(Object.class.getName()) ? source.toString() : word);
        Process process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try (BufferedReader lines = process.inputReader()) {
            assertThat(lines.readLine()).isEqualTo("INSERT Text[value=free]");
            sql("UPDATE users SET plan = 'pro'");
            assertThat(lines.readLine()).isEqualTo("UPDATE Text[value=pro]");
        } finally {
            process.destroyForcibly().onExit().join();
        }
    }
}
