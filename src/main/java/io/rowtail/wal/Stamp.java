package io.rowtail.wal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;

/** What {@code stat} says of a path: enough to notice that its file was written, replaced or removed. */
record Stamp(Object identity, long size, FileTime modified) {
    static final Stamp ABSENT = new Stamp("absent", 0, FileTime.fromMillis(0));

    static Stamp of(Path path) throws IOException {
        try {
            BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
            return new Stamp(attributes.fileKey(), attributes.size(), attributes.lastModifiedTime());
        } catch (NoSuchFileException e) {
            return ABSENT;
        }
    }
}
