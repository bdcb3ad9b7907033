package io.rowtail.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rowtail.support.SharedFile;
import java.io.IOException;

/** The file by which backup tools know a directory that they may skip (the Cache Directory Tagging Specification). */
final class CacheTag {
    static final String NAME = "CACHEDIR.TAG";

    private static final System.Logger LOG = System.getLogger(CacheTag.class.getName());
    private static final String TEXT = """
            Signature: 8a477f597d28d172789f06886806bc55
            # A Rowtail store: a copy of a database, and the changes that are still to be delivered.
            """;

    private CacheTag() {}

    /** A directory that holds anything but the store gets no tag, and loses the one that was put there. */
    static void put(Disk disk) {
        byte[] text = TEXT.getBytes(US_ASCII);
        try {
            long size = disk.directory().resolve(NAME).toFile().length();
            if (ForeignFiles.firstIn(disk.directory()).isPresent()) {
                if (size == text.length) {
                    disk.delete(NAME);
                }
            } else if (size == 0) {
                try (SharedFile file = disk.open(NAME)) {
                    file.write(0, text, text.length);
                }
            }
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, () -> "Cannot tag %s: %s".formatted(disk.directory(), e));
        }
    }
}
