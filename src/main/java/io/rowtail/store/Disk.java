package io.rowtail.store;

import io.rowtail.support.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A store's directory, reserved for one user until it is closed. */
public interface Disk extends Closeable {
    /** Where the files take up space. */
    Path directory();

    /** Whether anything outlives the process. If not, syncing costs nothing. */
    boolean isDurable();

    /** Opens a file for reading and writing, creating it for its owner alone if need be. */
    SharedFile open(String name) throws IOException;

    List<String> list() throws IOException;

    void delete(String name) throws IOException;

    /** Replaces the target atomically. */
    void rename(String from, String to) throws IOException;

    /** Moves a file to another directory of the same file system, atomically. */
    default void move(String name, Disk target) throws IOException {
        rename(name, target.directory().resolve(name).toString());
    }

    /** Makes creations, renames and deletions durable. */
    void syncDirectory() throws IOException;

    /** See {@link StoreSummary#isLevel}. */
    default void showLevel(boolean isLevel) {}

    default long freeBytes() {
        return directory().toFile().getUsableSpace();
    }
}
