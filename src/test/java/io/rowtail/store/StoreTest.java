package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreTest {
    private static final int COMMITS = 24;

    /** Each failure is tried as kill -9, and as power cuts that keep none, some and all of what was not synced. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void aCrashAtEveryOperationLosesNothingThatWasSynced(long seed) throws IOException {
        Random random = new Random(seed);
        int crashes = 0;
        for (; ; crashes++) {
            History history = new History(seed, COMMITS);
            MemoryDisk disk = new MemoryDisk();
            disk.operationsLeft = crashes;
            try {
                history.write(disk);
                break;
            } catch (IOException crash) {
                long synced = history.synced;
                for (double survival : new double[] {0, 0.3, 0.7, 1}) {
                    assertRecovers(history, synced, disk.afterPowerCut(random, survival));
                }
                assertRecovers(history, synced, crashedAgainInRecovery(disk.afterKill(), random));
            }
        }
        assertThat(crashes).isGreaterThan(100);
    }

    private static MemoryDisk crashedAgainInRecovery(MemoryDisk disk, Random random) throws IOException {
        disk.operationsLeft = random.nextInt(12);
        try {
            History.open(disk);
        } catch (IOException crash) {
            assertThat(crash).hasMessage("Input/output error");
        }
        return disk.afterPowerCut(random, 0.5);
    }

    private static void assertRecovers(History history, long synced, MemoryDisk disk) throws IOException {
        Store store = History.open(disk);
        if (store == null) {
            assertThat(synced).isNegative();
            history.write(disk);
            store = History.open(disk);
        }
        assertThat(history.check(store)).isGreaterThanOrEqualTo(synced);
        history.append(store);
        assertThat(history.check(store)).isEqualTo(COMMITS - 1);
    }

    @Test
    void aFoldThatMeetsDamageIsNotFinishedAsIfItHadCrashed() throws IOException {
        MemoryDisk disk = new MemoryDisk();
        History history = new History(1, 2);
        Store store = history.begin(disk);
        byte[] page = history.versions.get(0).page(2).clone();
        page[0]++;
        JournalWriter writer = store.writer(512);
        writer.page(2, page, 0, () -> true);
        writer.commit(Commit.Kind.SINGLE, store.head().log(), store.head().pageCount());
        writer.flush();
        disk.files.get(BaseCopy.NAME).bytes[512 + 300] ^= 1;
        History.evictAllPages();

        assertThatThrownBy(() -> store.fold(1, () -> false)).hasMessageContaining("is damaged at page 2");
        assertThatThrownBy(() -> History.open(disk)).hasMessageContaining("is damaged at page 2");
    }

    @Test
    void aReaderIsUndisturbedByFoldsBehindIt() throws IOException {
        History history = new History(3, COMMITS);
        Store store = written(history, new MemoryDisk());
        Replay replay = store.replay(store.base().number());
        while (replay.hasNext()) {
            if (replay.advance()) {
                store.fold(replay.commit().number() - 1, () -> false);
                history.check(replay.before(), replay.commit().number() - 1);
                history.check(replay.after(), replay.commit().number());
            }
        }
    }

    @Test
    void aComparisonReadsTheBaseOnlyWhereAHashDiffers() throws IOException {
        MemoryDisk disk = new MemoryDisk();
        History history = new History(4, COMMITS);
        Store store = written(history, disk);
        byte[] file = history.versions.get(COMMITS - 1).bytes.clone();
        int pages = file.length / 1024;
        assertThat(store.comparison(COMMITS - 1).differing(1, pages, 1024, file).stream())
                .isEmpty();

        store.fold(COMMITS - 1, () -> false);
        disk.files.get("base").bytes[0] ^= 1; // Reading this page would fail.
        file[2 * 1024 + 7] ^= 1;
        assertThat(store.comparison(COMMITS - 1).differing(1, pages, 1024, file).stream())
                .containsExactly(2);
    }

    @Test
    void eachStoreHashesUnderASeedOfItsOwn() throws IOException {
        MemoryDisk one = new MemoryDisk();
        MemoryDisk other = new MemoryDisk();
        new History(4, 3).write(one);
        new History(4, 3).write(other);

        assertThat(one.files.get("base").bytes).isEqualTo(other.files.get("base").bytes);
        assertThat(one.files.get("hashes").bytes).isNotEqualTo(other.files.get("hashes").bytes);
    }

    @Test
    void foldingEverythingLeavesNoJournal() throws IOException {
        MemoryDisk disk = new MemoryDisk();
        History history = new History(4, COMMITS);
        Store store = written(history, disk);
        store.fold(COMMITS - 1, () -> false);
        assertThat(disk.list()).noneMatch(name -> name.startsWith("journal"));
        assertThat(store.journalBytes()).isZero();
        assertThat(history.check(History.open(disk))).isEqualTo(COMMITS - 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"base", "hashes", "journal", "store.properties"})
    void aFlippedBitOrAMissingFileIsNoticed(String name) throws IOException {
        History history = new History(5, COMMITS);
        MemoryDisk flipped = new MemoryDisk();
        history.write(flipped);
        MemoryDisk lacking = flipped.copy();
        String file = flipped.list().stream()
                .filter(each -> each.startsWith(name))
                .reduce((a, b) -> b)
                .orElseThrow();
        byte[] bytes = flipped.files.get(file).bytes;
        bytes[bytes.length - 10] ^= 1;
        lacking.delete(file);
        for (MemoryDisk disk : new MemoryDisk[] {flipped, lacking}) {
            assertThatThrownBy(() -> history.check(History.open(disk))).isInstanceOf(StoreLostException.class);
        }
    }

    @Test
    void aNewerFormatIsRefused() throws IOException {
        MemoryDisk disk = new MemoryDisk();
        written(new History(6, 3), disk);
        MemoryDisk.File manifest = disk.files.get("store.properties");
        manifest.bytes = new String(manifest.bytes, StandardCharsets.UTF_8)
                .replace("format=2", "format=3")
                .getBytes(StandardCharsets.UTF_8);
        assertThatThrownBy(() -> History.open(disk))
                .isInstanceOf(StoreLostException.class)
                .hasMessageContaining("newer Rowtail");
    }

    @Test
    void theDisksReserveIsKeptAndAnAbandonedTransactionLeavesNoTrace() throws IOException {
        MemoryDisk disk = new MemoryDisk();
        History history = new History(7, 3);
        Store store = written(history, disk);
        long bytes = store.journalBytes();
        disk.freeBytes = 50_000;
        JournalWriter writer = store.writer(1024);
        writer.wholePage(100, new byte[1024], 0); // The journal could take it, but not the base as well.
        writer.commit(Commit.Kind.SINGLE, new WalPosition(0, 0, 0), 100);
        assertThatThrownBy(writer::flush).isInstanceOf(NoRoomException.class).hasMessageContaining("reserve");
        store.dropUnfinished();
        assertThat(store.journalBytes()).isEqualTo(bytes);
        assertThat(history.check(store)).isEqualTo(2);
    }

    private static Store written(History history, MemoryDisk disk) throws IOException {
        history.write(disk);
        return History.open(disk);
    }
}
