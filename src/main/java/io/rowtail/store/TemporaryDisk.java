package io.rowtail.store;

import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Files that lose their names as soon as they are open, so that not even kill -9 leaves a copy of the data behind. */
public final class TemporaryDisk implements Disk {
    private final Path directory = DirectoryDisk.checkWritable(Path.of(System.getProperty("java.io.tmpdir")));

    @Override
    public Path directory() {
        return directory;
    }

    @Override
    public boolean isDurable() {
        return false;
    }

    @Override
    public SharedFile open(String name) throws IOException {
        Path path = Files.createTempFile(directory, "rowtail-" + name, null);
        try {
            return new SharedFile(path, "rw") {
                @Override
                public void sync() {}
            };
        } finally {
            Files.delete(path);
        }
    }

    @Override
    public List<String> list() {
        return List.of();
    }

    @Override
    public void delete(String name) {}

    @Override
    public void rename(String from, String to) {}

    @Override
    public void syncDirectory() {}

    @Override
    public void close() {}
}
