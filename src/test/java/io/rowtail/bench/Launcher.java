package io.rowtail.bench;

import io.rowtail.rig.Project;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs {@code bin/rowtail ... --json} as a user does, and counts the lines that it prints. */
final class Launcher implements AutoCloseable {
    private final Process process;
    private final BufferedReader errors;
    private long lines;
    private long lastLineAt;
    private boolean ended;

    Launcher(String heap, Object... arguments) throws IOException {
        List<String> command =
                new ArrayList<>(List.of(Project.ROOT.resolve("bin/rowtail").toString()));
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        if (arguments[0].equals("watch") || arguments[0].equals("diff")) {
            command.add("--json");
        }
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("JAVA_OPTS", "-Xmx" + heap + " " + System.getProperty("rowtail.options", ""));
        process = builder.start();
        errors = process.errorReader();
        Thread reader = new Thread(this::count);
        reader.setDaemon(true);
        reader.start();
    }

    private void count() {
        byte[] buffer = new byte[1 << 16];
        try (InputStream out = process.getInputStream()) {
            for (int length; (length = out.read(buffer)) >= 0; ) {
                int found = 0;
                for (int i = 0; i < length; i++) {
                    found += buffer[i] == '\n' ? 1 : 0;
                }
                arrived(found, false);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            arrived(0, true);
        }
    }

    private synchronized void arrived(int count, boolean end) {
        lines += count;
        lastLineAt = end ? lastLineAt : System.nanoTime();
        ended = end;
        notifyAll();
    }

    Launcher following() throws IOException {
        return saying("following");
    }

    Launcher saying(String words) throws IOException {
        for (String line = errors.readLine(); line != null; line = errors.readLine()) {
            if (line.contains(words)) {
                return this;
            }
            System.err.println(line);
        }
        throw new IllegalStateException("Rowtail has ended without saying: " + words);
    }

    /** Waits until exactly this many lines have been printed, and returns the time of the last. */
    synchronized long await(long total) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(20);
        while (lines < total && !ended && System.nanoTime() < deadline) {
            wait(1000);
        }
        if (lines != total) {
            throw new IllegalStateException("%d lines came, not %d.".formatted(lines, total));
        }
        return lastLineAt;
    }

    double cpuSeconds() {
        return process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }

    void awaitExit() throws InterruptedException {
        process.waitFor();
    }

    /** Stops it as Ctrl-C does, and passes on any warnings. */
    @Override
    public void close() {
        process.toHandle().destroy();
        process.onExit().join();
        errors.lines().forEach(System.err::println);
    }
}
