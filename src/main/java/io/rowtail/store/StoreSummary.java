package io.rowtail.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.rowtail.RowtailException;
import io.rowtail.SharedFile;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store as another process sees it. Reading one changes nothing, and works while it is in use.
 *
 * @param directory a real path
 * @param database the file that it follows, which may be gone
 * @param account who owns its files
 * @param delivered the last commit that is no longer owed; null if nothing has been delivered yet
 * @param oldestOwed the commit after that, if one has been recorded
 */
public record StoreSummary(
        Path directory,
        UUID id,
        Path database,
        String account,
        Map<String, String> labels,
        boolean inUse,
        long bytes,
        @Nullable Commit delivered,
        @Nullable Commit oldestOwed) {

    public static StoreSummary read(Path given) {
        try {
            Path directory = given.toRealPath();
            while (true) {
                Manifest manifest = manifest(directory);
                try {
                    StoreSummary summary = read(directory, manifest);
                    if (summary.oldestOwed != null || manifest.equals(manifest(directory))) {
                        return summary;
                    }
                } catch (NoSuchFileException folded) {
                    // A fold has removed a part of the journal. The next manifest says where the rest starts.
                }
            }
        } catch (IOException e) {
            throw new RowtailException("Cannot read the store %s: %s.".formatted(given, e), e);
        }
    }

    private static Manifest manifest(Path directory) throws IOException {
        return Manifest.read(new SharedFile(directory.resolve(Manifest.NAME), "r"), directory.toString());
    }

    private static StoreSummary read(Path directory, Manifest manifest) throws IOException {
        List<Path> files = list(directory);
        Position acknowledged = manifest.acknowledged();
        long released = Math.max(
                DeliveredMark.read(directory, manifest.id()),
                acknowledged == null ? -1 : acknowledged.transaction() - (acknowledged.endsTransaction() ? 0 : 1));
        Commit base = manifest.base();
        Backlog backlog = new Backlog(base, released);
        for (Path file : files) {
            String name = file.getFileName().toString();
            if (base != null && backlog.oldestOwed == null && name.startsWith(Journal.SEGMENT) && Journal.owns(name)) {
                long start = HexFormat.fromHexDigitsToLong(name.substring(Journal.SEGMENT.length()));
                backlog.read(file, Math.max(0, base.end() - start));
            }
        }
        // The commits before a snapshot are never owed, but the rows that they hold are until it is delivered.
        boolean hasDelivered = backlog.oldestOwed == null
                ? released >= 0
                : acknowledged != null
                        && (acknowledged.endsTransaction() || backlog.oldestOwed.kind() != Commit.Kind.MARKER);
        return new StoreSummary(
                directory,
                manifest.id(),
                directory.resolve(manifest.database()).normalize(),
                Files.getOwner(directory).getName(),
                manifest.labels(),
                DirectoryDisk.isLocked(directory),
                files.stream().mapToLong(file -> file.toFile().length()).sum(),
                hasDelivered ? backlog.delivered : null,
                backlog.oldestOwed);
    }

    /** Walks the journal's commits, up to the first that is owed. */
    private static final class Backlog {
        final long released;

        @Nullable
        Commit delivered;

        @Nullable
        Commit oldestOwed;

        Backlog(@Nullable Commit base, long released) {
            delivered = base;
            this.released = released;
        }

        void read(Path segment, long offset) throws IOException {
            try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(segment)))) {
                in.skipNBytes(offset);
                JournalRecord record = new JournalRecord(new byte[JournalRecord.COMMIT_BYTES], 0);
                while (oldestOwed == null) {
                    in.readFully(record.buffer(), 0, JournalRecord.HEADER_BYTES);
                    if (record.page() != 0) {
                        in.skipNBytes(record.length());
                        continue;
                    }
                    in.readFully(record.buffer(), record.payload(), Commit.BYTES);
                    Commit commit = record.commit();
                    if (JournalRecord.parse(
                                    record.buffer(),
                                    0,
                                    JournalRecord.COMMIT_BYTES,
                                    commit.end() - JournalRecord.COMMIT_BYTES)
                            == null) {
                        return;
                    } else if (commit.number() <= released) {
                        delivered = commit;
                    } else {
                        oldestOwed = commit;
                    }
                }
            } catch (EOFException end) {
                // The end of the segment, or a record that is being written.
            }
        }
    }

    /**
     * Removes the store, under its lock.
     *
     * @throws RowtailException if it is in use, has been replaced, or holds anything that a store does not make
     */
    public void remove() {
        try {
            checkRemovable();
            try (DirectoryDisk disk = new DirectoryDisk(directory)) {
                checkRemovable();
                // The manifest and the lock go last, so that after a crash the rest is still a store.
                Comparator<String> order = Comparator.comparing((String name) -> name.equals(DirectoryDisk.LOCK))
                        .thenComparing(name -> name.equals(Manifest.NAME));
                for (String name : disk.list().stream().sorted(order).toList()) {
                    disk.delete(name);
                }
            }
            Files.delete(directory);
        } catch (DirectoryNotEmptyException anew) {
            // Someone has begun a new store there.
        } catch (IOException e) {
            throw new RowtailException("Cannot remove the store %s: %s.".formatted(directory, e), e);
        }
    }

    /** Why {@link #remove} would refuse, as far as can be told without the lock. */
    public Optional<String> obstacle() {
        try {
            return inUse
                    ? Optional.of("it is in use")
                    : ForeignFiles.firstIn(directory)
                            .map(file -> "it holds %s, which is not part of a store".formatted(file.getFileName()));
        } catch (IOException e) {
            return Optional.of("it cannot be listed: " + e);
        }
    }

    private void checkRemovable() throws IOException {
        Optional<String> obstacle =
                manifest(directory).id().equals(id) ? obstacle() : Optional.of("it has been replaced");
        if (obstacle.isPresent()) {
            throw new RowtailException("The store %s is left alone: %s.".formatted(directory, obstacle.get()));
        }
    }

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

    private static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        }
    }
}
