package io.rowtail.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Keeps a store out of a directory that holds other files. Its own have plain names, and would replace them. */
final class ForeignFiles {
    private static final String DRAFT = Manifest.NAME + PropertiesFile.DRAFT;
    private static final Pattern OF_CURSOR = Pattern.compile("(%s|%s)%s(%s)?"
            .formatted(CursorFile.PREFIX, DeliveredMark.NAME, CursorFile.DIGEST, Pattern.quote(PropertiesFile.DRAFT)));

    private ForeignFiles() {}

    /** Passes a store, even a damaged or unfinished one, a folder of stores, and an empty directory. */
    static void refuse(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            return;
        }
        Optional<Path> foreign = StoreDirectory.list(directory).stream()
                .filter(entry -> !isHarmless(entry))
                .findFirst();
        // Asked second, since another process may be making the store.
        if (foreign.isPresent() && !isStore(directory)) {
            throw new RowtailException(
                    "%s holds %s and is not a Rowtail store, so it is left alone. Choose a new or empty state directory."
                            .formatted(directory, foreign.get().getFileName()));
        }
    }

    /** The first of the directory's entries that no store makes, such as a link, a folder or a user's file. */
    static Optional<Path> firstIn(Path directory) throws IOException {
        // A command keeps its contract there, which stays when the store goes.
        return StoreDirectory.list(directory).stream()
                .filter(entry -> !isOwn(entry) && !entry.endsWith(".rowtail-contracts"))
                .findFirst();
    }

    static boolean isOwn(Path entry) {
        return isFile(entry) && isOwnName(entry.getFileName().toString());
    }

    private static boolean isOwnName(String name) {
        return switch (name) {
            case DirectoryDisk.LOCK,
                    Manifest.NAME,
                    DRAFT,
                    BaseCopy.NAME,
                    BaseCopy.HASHES,
                    Migration.OLD_BASE,
                    CacheTag.NAME,
                    Store.DAMAGED,
                    "wanted" -> true;
            default -> Journal.owns(name) || OF_CURSOR.matcher(name).matches();
        };
    }

    private static boolean isStore(Path directory) throws IOException {
        Path manifest = directory.resolve(Manifest.NAME);
        return (isFile(manifest) && startsWith(manifest, "#" + PropertiesFile.HEADING))
                || (hasLockFile(directory)
                        && isFile(directory.resolve(BaseCopy.NAME))
                        && isFile(directory.resolve(Journal.SYNCED)));
    }

    private static boolean isHarmless(Path entry) {
        String name = entry.getFileName().toString();
        return switch (name) {
            // The connector of 0.1.0 can leave the second.
            case DirectoryDisk.LOCK, "wanted" -> isEmptyFile(entry);
            case DRAFT, CacheTag.NAME -> isFile(entry) && hasLockFile(entry.resolveSibling(""));
            case "lost+found" -> true;
            // No file of a store starts with a dot. The connector's marks beside its stores do.
            default -> name.startsWith(".") || isNestedStore(entry);
        };
    }

    /** One that has no file yet counts too. */
    private static boolean isNestedStore(Path entry) {
        String[] names = entry.toFile().list();
        return names != null && (names.length == 0 || hasLockFile(entry) || isFile(entry.resolve(Manifest.NAME)));
    }

    /** Whether it has the file that a store makes first. */
    private static boolean hasLockFile(Path directory) {
        return isEmptyFile(directory.resolve(DirectoryDisk.LOCK));
    }

    private static boolean isEmptyFile(Path path) {
        return isFile(path) && path.toFile().length() == 0;
    }

    private static boolean isFile(Path path) {
        return Files.isRegularFile(path, NOFOLLOW_LINKS);
    }

    private static boolean startsWith(Path file, String text) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(text.length()), ISO_8859_1).equals(text);
        }
    }
}
