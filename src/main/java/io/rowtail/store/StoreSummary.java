package io.rowtail.store;

import io.rowtail.RowtailException;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One cursor of a store, as another process sees it. Reading one changes nothing, and works while it is in use.
 *
 * @param directory a real path
 * @param seed tells the store from one that has taken its place
 * @param database the file that it follows, which may be gone
 * @param account who owns its files
 * @param cursor its name, which is empty if the store is its own
 * @param isLevel whether its user is recording each commit as it comes, and has missed none that it has not made up for
 * @param bytes the whole store's
 * @param delivered the last commit that is no longer owed; null if nothing has been delivered yet
 * @param oldestOwed the commit after that, if one has been recorded
 */
public record StoreSummary(
        Path directory,
        long seed,
        Path database,
        String account,
        String cursor,
        Map<String, String> labels,
        boolean inUse,
        boolean isLevel,
        long bytes,
        @Nullable Commit delivered,
        @Nullable Commit oldestOwed) {

    /** One for each of its cursors, by name. */
    public static List<StoreSummary> read(Path given) {
        return read(given, StoreDirectory.REFUSE);
    }

    /** One for each of its cursors that is not damaged, by name. */
    public static List<StoreSummary> read(Path given, Consumer<StoreLostException> onDamage) {
        try {
            Path directory = given.toRealPath();
            List<StoreSummary> all = new ArrayList<>();
            for (CursorFile cursor : StoreDirectory.cursors(directory, onDamage)) {
                all.add(read(directory, cursor));
            }
            return all;
        } catch (IOException e) {
            throw new RowtailException("Cannot read the store %s: %s.".formatted(given, e), e);
        }
    }

    private static StoreSummary read(Path directory, CursorFile cursor) throws IOException {
        while (true) {
            Manifest manifest = StoreDirectory.manifest(directory);
            try {
                StoreSummary summary = read(directory, manifest, cursor);
                if (summary.oldestOwed != null || manifest.equals(StoreDirectory.manifest(directory))) {
                    return summary;
                }
            } catch (NoSuchFileException folded) {
                // A fold has removed a part of the journal. The next manifest says where the rest starts.
            }
        }
    }

    private static StoreSummary read(Path directory, Manifest manifest, CursorFile cursor) throws IOException {
        // First, so that the journal has the catch-up that made it level.
        boolean isLevel = DirectoryDisk.isLocked(directory, DirectoryDisk.LEVEL);
        List<Path> files = StoreDirectory.list(directory);
        Position acknowledged = cursor.acknowledged();
        long released =
                Math.max(DeliveredMark.read(directory, cursor), acknowledged == null ? -1 : acknowledged.lastWhole());
        Commit base = manifest.base();
        OwedSearch backlog = new OwedSearch(base, Math.max(released, cursor.floor()));
        for (Path file : files) {
            long start = Journal.startOf(file.getFileName().toString());
            if (base != null && backlog.oldestOwed == null && start >= 0) {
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
                manifest.seed(),
                directory.resolve(manifest.database()).normalize(),
                Files.getOwner(directory).getName(),
                cursor.name(),
                cursor.labels(),
                DirectoryDisk.isLocked(directory, DirectoryDisk.IN_USE),
                isLevel,
                files.stream().mapToLong(file -> file.toFile().length()).sum(),
                hasDelivered ? backlog.delivered : null,
                backlog.oldestOwed);
    }

    /** Walks the journal's commits, up to the first that is owed. */
    private static final class OwedSearch {
        final long released;

        @Nullable
        Commit delivered;

        @Nullable
        Commit oldestOwed;

        OwedSearch(@Nullable Commit base, long released) {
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
}
