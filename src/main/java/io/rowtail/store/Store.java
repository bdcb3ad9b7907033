package io.rowtail.store;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.format.WalPosition;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link BaseCopy} of one database, a {@link Journal} of the commits since, a {@link Manifest} that ties them
 * together, and the {@link Cursors} that read them. Whatever it has synced survives a crash at any point. Thread-safe.
 */
public final class Store implements Closeable {
    static final String DAMAGED = "damaged";
    private static final long MAX_SEGMENT_BYTES = 64 << 20;

    /**
     * What a store may take.
     *
     * @param journalBytes how large the journal may grow; a transaction that is alone in it may be larger
     * @param reserveBytes how much of the disk to leave free
     */
    public record Limits(long journalBytes, long reserveBytes) {}

    private final Disk disk;
    private final Path database;
    private final StoreMemory memory;
    private final PageCache cache;
    private final BaseCopy baseCopy;
    private final Journal journal;
    private final SpaceLimits room;
    private final Cursors cursors;
    private final Versions versions;
    private final Folding folding;

    private Store(Disk disk, Path database, Limits limits, StoreMemory memory, Manifest manifest) throws IOException {
        this.disk = disk;
        this.database = database;
        this.memory = memory;
        cache = memory.newCache();
        baseCopy = new BaseCopy(disk, manifest.seed(), manifest.base());
        try {
            journal = new Journal(disk, Math.min(MAX_SEGMENT_BYTES, limits.journalBytes() / 8));
        } catch (IOException e) {
            baseCopy.close();
            throw e;
        }
        versions = new Versions(database.toString(), baseCopy, journal, cache);
        folding = new Folding(disk, baseCopy, journal, versions, manifest);
        cursors = new Cursors(this, disk);
        room = new SpaceLimits(disk, baseCopy, journal, cursors, limits);
    }

    /** Whether a store has been begun in the directory. */
    public static boolean isIn(Path directory) {
        return Files.exists(directory.resolve(Manifest.NAME));
    }

    /** Opens the store on the disk, or returns null if none was ever completed there. The disk stays the caller's. */
    public static @Nullable Store open(Disk disk, Path database, Limits limits, StoreMemory memory) throws IOException {
        List<String> files = disk.list();
        String name = disk.directory().toString();
        if (!files.contains(Manifest.NAME)) {
            if (files.contains(BaseCopy.NAME)) {
                throw new StoreLostException(name, "has lost its " + Manifest.NAME);
            }
            return null;
        }
        Properties found = PropertiesFile.read(disk, Manifest.NAME);
        Path owner = disk.directory().resolve(Manifest.parse(found).database()).normalize();
        if (Files.exists(owner) && !Files.isSameFile(owner, database)) {
            throw new RowtailException(
                    "The store %s belongs to %s, not to %s; give each database a state directory of its own."
                            .formatted(name, owner, database));
        }
        Manifest manifest = Migration.run(disk, found);
        return manifest.base() == null ? null : new Store(disk, database, limits, memory, manifest).recovered();
    }

    /** Replaces any store on the disk with an empty one. Each of its cursors has to be added anew before it records. */
    public static Store create(Disk disk, Path database, Limits limits, StoreMemory memory) throws IOException {
        Manifest manifest =
                Manifest.withNewSeed(disk.directory().relativize(database).toString());
        manifest.write(disk);
        for (String name : disk.list()) {
            if (List.of(BaseCopy.NAME, BaseCopy.HASHES, Migration.OLD_BASE, DAMAGED)
                            .contains(name)
                    || Journal.owns(name)) {
                disk.delete(name);
            }
        }
        disk.syncDirectory();
        return new Store(disk, database, limits, memory, manifest).recovered();
    }

    private Store recovered() throws IOException {
        try {
            if (isReady()) {
                folding.recover(base());
            }
            cursors.load();
            return this;
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    public Cursors cursors() {
        return cursors;
    }

    Disk disk() {
        return disk;
    }

    Journal journal() {
        return journal;
    }

    Manifest manifest() {
        return folding.manifest();
    }

    public String name() {
        return disk.directory().toString();
    }

    public Path directory() {
        return disk.directory();
    }

    public Path database() {
        return database;
    }

    /** Whether the first copy is complete. Until then there is nothing to read. */
    public boolean isReady() {
        return baseCopy.commit() != null;
    }

    /** The version that the base copy holds. */
    public Commit base() {
        return requireNonNull(baseCopy.commit());
    }

    /** The newest commit, durable or not. */
    public Commit head() {
        return requireNonNull(journal.head());
    }

    /** The number of a commit after which there are only markers. */
    public long lastChange() {
        return journal.lastChange;
    }

    public long journalBytes() {
        return room.journalBytes();
    }

    /** Only one writer may be in use at a time. */
    public JournalWriter writer(int pageSize) {
        return new JournalWriter(baseCopy, journal, cache, room, memory, pageSize);
    }

    /** Makes all flushed commits durable, and so visible to {@link Replay}. */
    public void sync() throws IOException {
        journal.sync();
    }

    public boolean isSynced() {
        Commit head = journal.head();
        return head == null || head.end() == journal.durableEnd();
    }

    /** Starts at a commit that no fold has passed. */
    public Replay replay(long number) throws IOException {
        sync();
        return versions.replay(number, () -> !cursors.areSeveral());
    }

    /** The database after a commit that no fold has passed. */
    public Version version(long number) throws IOException {
        sync();
        return versions.get(number);
    }

    /** Compares against the commit with this number. */
    public Comparison comparison(long number) throws IOException {
        return new Comparison(baseCopy, version(number));
    }

    /** Adds pages to the first copy. They may be torn or stale wherever the journal has them too. */
    public void copy(int first, int count, int pageSize, byte[] pages) throws IOException {
        baseCopy.fill(first, count, pageSize, pages);
    }

    /** Completes the first copy, by laying the journal's first commit over it. */
    public void finishCopy(Commit first, BooleanSupplier cancelled) throws IOException {
        sync();
        folding.finishCopy(first, cancelled);
    }

    /**
     * Brings the base up to a durable commit, writing each page once, and frees the journal before it. If it is
     * cancelled or fails, the store must be closed, and opening it finishes the fold.
     */
    public void fold(long number, BooleanSupplier cancelled) throws IOException {
        sync();
        try {
            folding.foldTo(number, cancelled);
        } catch (StoreLostException damage) {
            markDamaged();
            throw damage;
        }
    }

    /** Frees what an unfinished transaction or first copy took. Its writer is of no use afterwards. */
    public void dropUnfinished() throws IOException {
        cache.clear();
        journal.dropUncommitted();
        if (journal.head() == null) {
            baseCopy.resize(0, 0);
        }
    }

    /**
     * Forgets the commits after one, none of whose events can have left, so that the next attachment catches up from
     * there. Nothing else may be using the store.
     */
    public void rollBack(Commit last) throws IOException {
        cache.clear();
        versions.forgetBefore(Long.MAX_VALUE);
        journal.rollBack(last);
        mark(new WalPosition(0, 0, 0));
    }

    /** Journals a marker durably, where nothing is recording. */
    public void mark(WalPosition log) throws IOException {
        JournalWriter writer = writer(head().pageSize());
        writer.commit(Commit.Kind.MARKER, log, head().pageCount());
        writer.flush();
        sync();
    }

    /** Notes that damage has been found. The store then takes no new cursor, so that starting afresh is a cure. */
    public void markDamaged() throws IOException {
        disk.open(DAMAGED).close();
    }

    /** See {@link StoreSummary#isLevel}. */
    public void showLevel(boolean isLevel) {
        disk.showLevel(isLevel);
    }

    public boolean isSound() {
        return !Files.exists(directory().resolve(DAMAGED));
    }

    /** Makes the next {@link #open} find no store. */
    public void discard() throws IOException {
        folding.save(manifest().withBase(null, -1));
    }

    public SpaceLimits room() {
        return room;
    }

    public RowtailException failure(IOException cause) {
        return failure(name(), cause);
    }

    public static RowtailException failure(Object directory, IOException cause) {
        return new RowtailException(
                "Cannot use the store %s: %s. Put that right and start again; nothing is lost."
                        .formatted(directory, cause),
                cause);
    }

    @Override
    public void close() throws IOException {
        cursors.all().forEach(Cursor::retire);
        try (baseCopy) {
            journal.close();
        }
    }
}
