package io.rowtail.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Finds stores and reads their small files. That needs no lock, since those are replaced atomically. */
public final class StoreDirectory {
    static final Consumer<StoreLostException> REFUSE = damage -> {
        throw damage;
    };

    private StoreDirectory() {}

    /** The directories that hold a store: this one, and those down to a depth below it. Links are not followed. */
    public static Stream<Path> find(Path directory, int depth) {
        Stream<Path> own = Files.isRegularFile(directory.resolve(Manifest.NAME), NOFOLLOW_LINKS)
                ? Stream.of(directory)
                : Stream.empty();
        try {
            List<Path> below = depth == 0 ? List.of() : list(directory);
            return Stream.concat(
                    own,
                    below.stream()
                            .filter(entry -> Files.isDirectory(entry, NOFOLLOW_LINKS) && !entry.endsWith("lost+found"))
                            .flatMap(entry -> find(entry, depth - 1)));
        } catch (IOException e) {
            throw new RowtailException(
                    "Cannot look for stores in %s: %s. Use the account that owns them.".formatted(directory, e), e);
        }
    }

    /** The labels of the cursor whose own store it is. None if the directory holds no such store. */
    public static Map<String, String> labels(Path directory) throws IOException {
        CursorFile first = Store.isIn(directory) ? cursors(directory, REFUSE).get(0) : null;
        return first != null && first.name().isEmpty() ? first.labels() : Map.of();
    }

    /** By name, and without the damaged ones. A store that has none yet gets a blank one. */
    static List<CursorFile> cursors(Path directory, Consumer<StoreLostException> onDamage) throws IOException {
        Properties manifest = PropertiesFile.read(directory, Manifest.NAME);
        if (PropertiesFile.format(manifest) < PropertiesFile.FORMAT) {
            return List.of(CursorFile.parse(manifest));
        }
        List<CursorFile> cursors = new ArrayList<>();
        List<String> files = cursorFiles(directory);
        for (String file : files) {
            try {
                cursors.add(CursorFile.parse(PropertiesFile.read(directory, file)));
            } catch (StoreLostException damage) {
                onDamage.accept(damage);
            }
        }
        cursors.sort(Comparator.comparing(CursorFile::name));
        return files.isEmpty() ? List.of(new CursorFile("", UUID.randomUUID(), 0, null, Map.of())) : cursors;
    }

    /** The names of the files; see {@link CursorFile#fileName}. */
    public static List<String> cursorFiles(Path directory) throws IOException {
        return list(directory).stream()
                .map(file -> file.getFileName().toString())
                .filter(CursorFile::isFileName)
                .toList();
    }

    static Manifest manifest(Path directory) throws IOException {
        return Manifest.parse(PropertiesFile.read(directory, Manifest.NAME));
    }

    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        }
    }
}
