package io.rowtail.cli;

import static org.awaitility.Awaitility.await;

import io.rowtail.testing.Descriptors;
import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The command line in a process of its own, under the C locale, printing to files. */
final class Rowtail implements AutoCloseable {
    private final Path out;
    private final Path err;
    private final Process process;

    Rowtail(Path folder, List<String> javaOptions, UnaryOperator<ProcessBuilder> adjust, Object... arguments) {
        try {
            out = Files.createTempFile(folder, "out", null);
            err = Files.createTempFile(folder, "err", null);
            ProcessBuilder builder = Jvm.command(javaOptions, Main.class, arguments);
            builder.environment().put("LC_ALL", "C");
            process = adjust.apply(builder.redirectOutput(out.toFile()).redirectError(err.toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Rowtail(Path folder, Object... arguments) {
        this(folder, List.of(), builder -> builder, arguments);
    }

    Rowtail following(int databases) {
        waitFor(() -> err().lines()
                        .filter(line -> line.startsWith("rowtail: following "))
                        .count()
                == databases);
        return this;
    }

    void saying(String text) {
        waitFor(() -> err().contains(text));
    }

    /** Waits for this many whole lines, and returns all that there are. */
    List<String> lines(int count) {
        waitFor(() -> lines().size() >= count);
        return lines();
    }

    List<String> lines() {
        String text = read(out);
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    /** Standard error, less what the test class path's logging library says. */
    String err() {
        return read(err).replaceAll("(?m)^(SLF4J|\\[main]).*\n", "");
    }

    int exitStatus() {
        return process.onExit().join().exitValue();
    }

    void awaitOpen(Path file) {
        Descriptors.awaitOpen(process.toHandle(), file);
    }

    /** Stops the process as kill -STOP does, which returns before its threads stand still. */
    void freeze() {
        signal("STOP");
        Path threads = Path.of("/proc/" + process.pid() + "/task");
        waitFor(() -> Stream.ofNullable(threads.toFile().list())
                .flatMap(Stream::of)
                .allMatch(thread -> isStopped(threads.resolve(thread))));
    }

    private static boolean isStopped(Path thread) {
        try {
            return Files.readString(thread.resolve("stat")).contains(") T ");
        } catch (IOException ended) {
            return true;
        }
    }

    void signal(String name) {
        try {
            Process kill = new ProcessBuilder("sh", "-c", "kill -%s %d".formatted(name, process.pid())).start();
            if (kill.onExit().join().exitValue() != 0) {
                throw new AssertionError("Rowtail exited: " + err());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void terminate() {
        process.destroy();
        exitStatus();
    }

    private void waitFor(BooleanSupplier condition) {
        await().pollInterval(Duration.ofMillis(5)).until(() -> condition.getAsBoolean() || !process.isAlive());
        if (!condition.getAsBoolean()) {
            throw new AssertionError("Rowtail exited: " + err());
        }
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends the process as kill -9 does. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
