package io.rowtail.selection;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.toSet;

import io.rowtail.support.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Settings whose names of tables and columns were there once. They are not looked up again, since a migration may take a
 * name away and the stream has to go on. Only digests are kept, as a mask's name has its salt.
 */
public record TriedSettings(Set<String> digests) {
    public static TriedSettings of(Map<String, String> settings) {
        return new TriedSettings(settings.entrySet().stream()
                .map(setting -> Names.digest(setting.toString()))
                .collect(toSet()));
    }

    /** All that any of some {@link #text}s has. */
    public static TriedSettings parse(Stream<String> texts) {
        return new TriedSettings(texts.flatMap(Pattern.compile("\\s+")::splitAsStream)
                .filter(not(String::isEmpty))
                .collect(toSet()));
    }

    /** A file that cannot be read has none, which only has them looked up again. */
    public static TriedSettings read(Path file) {
        try {
            return parse(Files.readAllLines(file).stream());
        } catch (IOException none) {
            return new TriedSettings(Set.of());
        }
    }

    public String text() {
        return String.join(" ", digests);
    }

    /** Those of the settings that are new, or have another value. */
    public Map<String, String> untried(Map<String, String> settings) {
        Map<String, String> untried = new HashMap<>(settings);
        // The files of 0.2.0's agent have the second spelling.
        untried.entrySet()
                .removeIf(setting -> digests.contains(Names.digest(setting.toString()))
                        || digests.contains(Names.digest("{" + setting + "}")));
        return untried;
    }
}
