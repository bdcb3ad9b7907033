package io.rowtail.live.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** What {@code stat} says of a path: enough to notice that its file was written, replaced or removed. */
public record FileStamp(Object identity, long size, Instant modified) {
    public static final FileStamp ABSENT = new FileStamp("absent", 0, Instant.EPOCH);

    private static final Duration CLOCK_TICK = Duration.ofMillis(20);
    private static final Duration CLOCK_TICK_WITHOUT_FRACTIONS = Duration.ofSeconds(2);

    public static FileStamp of(Path path, LinkOption... options) throws IOException {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class, options);
            return new FileStamp(
                    file.fileKey(), file.size(), file.lastModifiedTime().toInstant());
        } catch (NoSuchFileException e) {
            return ABSENT;
        }
    }

    /** The same for a file that is often absent, which an exception is a slow way to learn. */
    public static FileStamp ofSide(Path path) throws IOException {
        return path.toFile().exists() ? of(path) : ABSENT;
    }

    /** When the file last changed, which unlike its modification time cannot be set back. */
    public static Instant changed(Path path) throws IOException {
        try {
            return ((FileTime) Files.getAttribute(path, "unix:ctime")).toInstant();
        } catch (NoSuchFileException e) {
            return Instant.EPOCH;
        }
    }

    public boolean exists() {
        return !equals(ABSENT);
    }

    public boolean isSameFile(FileStamp other) {
        return identity.equals(other.identity);
    }

    /** Whether this file exists, and was written no earlier than the other. */
    public boolean isNoOlderThan(FileStamp other) {
        return modified.isAfter(Instant.EPOCH) && !modified.isBefore(other.modified);
    }

    public boolean isYoungerThan(Duration age) {
        return Duration.between(modified, Instant.now()).abs().compareTo(age) < 0;
    }

    /** Whether a write now could leave the stamp as it is, because the file system's clock has not moved on. */
    public boolean mayHideAWrite() {
        boolean hasNoFraction = modified.equals(modified.truncatedTo(ChronoUnit.SECONDS));
        return isYoungerThan(hasNoFraction ? CLOCK_TICK_WITHOUT_FRACTIONS : CLOCK_TICK);
    }
}
