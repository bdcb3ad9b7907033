package io.rowtail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a class of this build in a JVM of its own. */
public final class Jvm {
    /** A JVM that is killed leaves SQLite's unpacked library behind. */
    private static final Scratch LIBRARIES = new Scratch();

    private Jvm() {}

    /** Starts the class, passing on what it prints to stderr. */
    public static Process start(Class<?> main, Object... arguments) {
        try {
            return command(List.of(), main, arguments)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ProcessBuilder command(List<String> options, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED"));
        command.add("-Dorg.sqlite.tmpdir=" + LIBRARIES.directory);
        command.addAll(options);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        return new ProcessBuilder(command);
    }
}
