package io.rowtail.live.files;

import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An open file beside a database, which SQLite may remove at any moment.
 *
 * @param stamp from when it was opened
 */
public record SideFile(EmptiableFile file, FileStamp stamp) implements Closeable {
    /** The stamp of a side file that can be opened, or else {@link FileStamp#ABSENT}. */
    public static FileStamp find(Path path) throws IOException {
        FileStamp stamp = FileStamp.ofSide(path);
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
            return stamp.exists() ? new SideFile(new EmptiableFile(path), stamp) : null;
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

    /**
     * Opens first, since the file may be about to go. If another takes its place just then, the stamp is that one's. Then one
     * removal goes unaccounted for, which the {@link SideFileQueue} notices.
     */
    static @Nullable SideFile openAtOnce(Path path) throws IOException {
        EmptiableFile file;
        try {
            if (!path.toFile().exists()) {
                return null;
            }
            file = new EmptiableFile(path);
        } catch (FileNotFoundException e) {
            find(path); // Throws if it is there, and may not be read.
            return null;
        }
        try {
            FileStamp stamp = FileStamp.of(path);
            return new SideFile(file, stamp.exists() ? stamp : new FileStamp(file, file.size(), Instant.now()));
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
