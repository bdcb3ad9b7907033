package io.rowtail.live.files;

import io.rowtail.SharedFile;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * An open file beside a database, which SQLite may remove at any moment.
 *
 * @param stamp from just before it was opened
 */
public record SideFile(SharedFile file, FileStamp stamp) implements Closeable {
    /** The stamp of a side file that can be opened, or else {@link FileStamp#ABSENT}. */
    public static FileStamp find(Path path) throws IOException {
        FileStamp stamp = path.toFile().exists() ? FileStamp.of(path) : FileStamp.ABSENT;
        if (stamp.exists() && !Files.isReadable(path)) {
            // An empty one may be so new that root has not handed it over yet.
            if (stamp.size() > 0 && FileStamp.of(path).equals(stamp)) {
                FileSystemChecks.checkReadable(path);
            }
            return FileStamp.ABSENT;
        }
        return stamp;
    }

    /** Opens what {@link #find} has found. Null if that was nothing, or has gone. */
    public static @Nullable SideFile open(Path path, FileStamp stamp) throws IOException {
        try {
            return stamp.exists() ? new SideFile(new SharedFile(path, "r"), stamp) : null;
        } catch (FileNotFoundException e) {
            if (FileStamp.of(path).equals(stamp)) {
                throw e;
            }
            return null;
        }
    }

    public static @Nullable SideFile open(Path path) throws IOException {
        return open(path, find(path));
    }

    /** Opens the file that is there, or else an {@link EmptySideFile}. */
    public static @Nullable SideFile openOrCreate(DatabaseFiles database, Path path) throws IOException {
        SideFile file = open(path);
        if (file == null && database.isInPlace()) {
            file = EmptySideFile.create(database.path(), path);
        } else if (file != null && EmptySideFile.isUnused(file.stamp)) {
            EmptySideFile.adopt(database.path(), path);
        }
        return file != null ? file : open(path);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
