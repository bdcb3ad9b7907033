package io.rowtail.capture.inspection;

import io.rowtail.RowtailException;
import io.rowtail.support.DurableFiles;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/**
 * An empty file by which a consumer knows that it has seen a database in this very directory. It lies in the database's
 * folder of stores, so it goes with a mount or a directory that goes, and stays when only the database is removed.
 *
 * @param database its path as the glob has found it
 * @param consumer a name that fits a file
 */
public record PresenceMark(Path database, String consumer) {
    private static final System.Logger LOG = System.getLogger(PresenceMark.class.getName());

    /** A link gets none, as its removal leaves the database where it is. */
    public void set() {
        try {
            if (Files.isRegularFile(database, LinkOption.NOFOLLOW_LINKS) && !Files.exists(file())) {
                DurableFiles.createPrivateDirectories(folder());
                Files.createFile(file());
            }
        } catch (IOException e) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    () -> "Cannot make %s, so a removal of %s would delete nothing: %s".formatted(file(), database, e));
        }
    }

    /** The mark is looked for on both sides, so that a mount which comes or goes in between is no removal. */
    public boolean showsRemoval() {
        return Files.exists(file()) && Files.notExists(database, LinkOption.NOFOLLOW_LINKS) && Files.exists(file());
    }

    /** Deletes the folder too, unless it is still in use. */
    public void clear() {
        try {
            Files.deleteIfExists(file());
            Files.deleteIfExists(folder());
        } catch (DirectoryNotEmptyException shared) {
            // Another consumer's.
        } catch (IOException e) {
            throw new RowtailException("Cannot delete %s: %s. Put that right.".formatted(file(), e), e);
        }
    }

    private Path folder() {
        return DatabaseGlob.storesOf(database);
    }

    private Path file() {
        return folder().resolve("." + consumer + ".seen");
    }
}
