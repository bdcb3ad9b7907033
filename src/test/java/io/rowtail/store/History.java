package io.rowtail.store;

import io.rowtail.format.PageSource;
import io.rowtail.format.WalPosition;
import io.rowtail.testing.MemoryPages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** A seeded series of versions that grow, shrink and change their page size, and the writing of it into a store. */
final class History {
    static final Path DATABASE = Path.of("/nowhere/app.db");
    /** Small enough that the journal takes several files. */
    static final Store.Limits LIMITS = new Store.Limits(40_000, 0);

    static final StoreMemory MEMORY = new StoreMemory();

    private static final WalPosition LOG = new WalPosition(1, 2, 3);

    final List<MemoryPages> versions = new ArrayList<>();
    /** The last commit that {@link #write} saw synced, so that its events could have left; -1 before the first. */
    long synced = -1;

    History(long seed, int commits) {
        Random random = new Random(seed);
        MemoryPages version = new MemoryPages(new byte[0], 512);
        for (int number = 0; number < commits; number++) {
            int pageSize = number < commits * 2 / 3 ? 512 : 1024;
            int size = pageSize * (number % 3 == 0 ? 3 + random.nextInt(5) : Math.max(3, version.pageCount()));
            int kept = pageSize == version.pageSize() ? Math.min(size, version.bytes.length) : 0;
            byte[] bytes = new byte[size];
            random.nextBytes(bytes);
            System.arraycopy(version.bytes, 0, bytes, 0, kept);
            for (int edits = 0; edits < 4; edits++) {
                bytes[random.nextInt(size)]++;
            }
            version = new MemoryPages(bytes, pageSize);
            versions.add(version);
        }
    }

    static Store open(Disk disk) throws IOException {
        return Store.open(disk, DATABASE, LIMITS, MEMORY);
    }

    /** Fills the cache as another store would. */
    static void evictAllPages() {
        PageCache other = MEMORY.newCache();
        byte[] page = new byte[4096];
        for (int number = 1; number <= (8 << 20) / page.length; number++) {
            other.put(number, Journal.START, page, 0);
        }
    }

    /** Makes a first copy, journals the other versions, and folds now and then. */
    void write(Disk disk) throws IOException {
        try (Store store = begin(disk)) {
            append(store);
        }
    }

    /** Makes the first copy. */
    Store begin(Disk disk) throws IOException {
        Store store = Store.create(disk, DATABASE, LIMITS, MEMORY);
        MemoryPages first = versions.get(0);
        byte[] torn = first.bytes.clone();
        Arrays.fill(torn, 100, 200, (byte) 0);
        store.copy(1, first.pageCount(), 512, torn);
        JournalWriter writer = store.writer(512);
        writer.wholePage(1, first.bytes, 0);
        Commit copied = writer.commit(Commit.Kind.SINGLE, LOG, first.pageCount());
        writer.flush();
        store.finishCopy(copied, () -> false);
        synced = 0;
        return store;
    }

    /** Journals one version, durably. */
    void append(Store store, int number) throws IOException {
        MemoryPages version = versions.get(number);
        JournalWriter writer = store.writer(version.pageSize());
        var changed = version.changedIn(versions.get(number - 1));
        for (int i = 0; i < changed.size(); i++) {
            writer.page(changed.get(i), version.page(changed.get(i)), 0, () -> true);
        }
        writer.commit(Commit.Kind.SINGLE, LOG, version.pageCount());
        writer.flush();
        store.sync();
    }

    /** Journals the versions that the store lacks. */
    void append(Store store) throws IOException {
        JournalWriter writer = store.writer(store.head().pageSize());
        for (int number = (int) store.head().number() + 1; number < versions.size(); number++) {
            MemoryPages version = versions.get(number);
            if (version.pageSize() != versions.get(number - 1).pageSize()) {
                writer = store.writer(version.pageSize());
            }
            if (number % 4 != 0) {
                evictAllPages(); // So that pages are read back.
            }
            boolean mayRead = number % 5 != 0;
            var changed = version.changedIn(versions.get(number - 1));
            for (int i = 0; i < changed.size(); i++) {
                writer.page(changed.get(i), version.page(changed.get(i)), 0, () -> mayRead);
                if (i == 0) {
                    writer.flush();
                }
            }
            writer.commit(Commit.Kind.SINGLE, LOG, version.pageCount());
            writer.flush();
            if (number % 2 == 0) {
                store.sync();
                synced = number;
            }
            if (number % 6 == 0) {
                store.fold(number - 2, () -> false);
            }
        }
        store.sync();
    }

    /** Checks every version that the store holds, and returns the number of the last. */
    long check(Store store) throws IOException {
        evictAllPages();
        Replay replay = store.replay(store.base().number());
        check(replay.after(), replay.commit().number());
        while (replay.hasNext()) {
            if (replay.advance()) {
                check(replay.before(), replay.commit().number() - 1);
                check(replay.after(), replay.commit().number());
            }
        }
        return replay.commit().number();
    }

    void check(PageSource pages, long number) {
        MemoryPages expected = versions.get((int) number);
        for (int page = 1; page <= expected.pageCount(); page++) {
            if (pages.pageCount() != expected.pageCount() || !Arrays.equals(pages.page(page), expected.page(page))) {
                throw new AssertionError("Page " + page + " of version " + number + " is wrong.");
            }
        }
    }
}
