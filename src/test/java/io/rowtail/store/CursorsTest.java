package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.rowtail.RetriableException;
import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CursorsTest {
    private static final int COMMITS = 18;

    private final History history = new History(1, COMMITS);

    /** The last transaction that each consumer has acknowledged, from the moment at which it was told of its cursor. */
    private final Map<String, Long> consumers = new HashMap<>();

    private MemoryDisk disk = new MemoryDisk();
    private MemoryDisk copy = new MemoryDisk();

    /** Each failure is tried as power cuts that keep none and all of what was not synced, and as kill -9. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCrashAtEveryOperationLeavesEachCursorInOneStoreWithAllThatItIsOwed(boolean inCopy) throws IOException {
        int crashes = 0;
        for (; ; crashes++) {
            disk = new MemoryDisk();
            copy = new MemoryDisk();
            consumers.clear();
            Store store = history.begin(disk);
            (inCopy ? copy : disk).operationsLeft = crashes;
            try {
                serveConsumers(store);
                break;
            } catch (IOException crash) {
                Random random = new Random(crashes);
                for (double survival : new double[] {0, 1}) {
                    assertAllGoOn(disk.afterPowerCut(random, survival), copy.afterPowerCut(random, survival));
                }
                assertAllGoOn(disk.afterKill(), copy.afterKill());
            }
        }
        assertThat(crashes).isGreaterThan(inCopy ? 15 : 150);
        assertAllGoOn(disk.afterKill(), copy.afterKill());
        assertThat(History.open(copy).cursors().all()).map(Cursor::name).containsExactly("stalled");
        assertThat(History.open(disk).base().number()).isEqualTo(COMMITS - 4);
    }

    private void serveConsumers(Store store) throws IOException {
        for (String name : List.of("quick", "slow", "stalled", "dropped")) {
            subscribe(store, name);
        }
        for (int number = 1; number < COMMITS; number++) {
            history.append(store, number);
            deliver(store, "quick", number);
            deliver(store, "slow", Math.max(0, number - 3));
            switch (number) {
                case 2 -> deliver(store, "stalled", 2);
                case 4 -> {
                    consumers.remove("dropped");
                    store.cursors().remove("dropped");
                }
                case 6 -> subscribe(store, "late");
                case 9 -> detach(store, "stalled");
                default -> {}
            }
            if (number > 6) {
                deliver(store, "late", number);
            }
            if (number % 3 == 2) {
                fold(store);
            }
        }
    }

    private void assertAllGoOn(MemoryDisk first, MemoryDisk second) throws IOException {
        Map<String, Cursor> found = new HashMap<>();
        for (MemoryDisk each : List.of(first, second)) {
            if (each.list().stream().anyMatch(CursorFile::isFileName)) {
                Store store = History.open(each);
                history.check(store);
                store.cursors()
                        .all()
                        .forEach(cursor ->
                                assertThat(found.put(cursor.name(), cursor)).isNull());
            }
        }
        consumers.forEach((name, acknowledged) -> {
            Cursor cursor = found.get(name);
            assertThat(cursor.labels()).containsEntry("owner", name);
            assertThat(cursor.floor()).isBetween(cursor.store().base().number(), acknowledged);
            cursor.seek(end(cursor, acknowledged), true);
        });
    }

    /** The cache hands out the same array for as long as it has a page. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aReplacedPageStaysCachedOnlyIfAnotherCursorMayNeedIt(int cursors) throws IOException {
        Store store = history.begin(disk);
        for (int i = 0; i < cursors; i++) {
            subscribe(store, "cursor" + i);
        }
        history.append(store, 1);
        history.append(store, 2);
        Replay replay = store.replay(0);
        while (!replay.advance()) {}
        int page = replay.changed().get(0);
        byte[] replaced = replay.before().page(page);

        replay.advance();

        byte[] again = store.version(0).page(page);
        assertThat(again).isEqualTo(replaced);
        assertThat(again == replaced).isEqualTo(cursors > 1);
    }

    @Test
    void aNewCursorStartsAtTheJournalsEndAndTheLowestHoldsTheFold() throws IOException {
        Store store = history.begin(disk);
        subscribe(store, "early");
        history.append(store, 1);
        history.append(store, 2);
        assertThat(subscribe(store, "late").floor()).isEqualTo(2);

        deliver(store, "early", 1);
        fold(store);
        assertThat(store.base().number()).isEqualTo(1);
    }

    @Test
    void aDetachedCursorGetsWhatWasRecordedDuringTheCopyAndItsReaderIsTold() throws IOException {
        Store store = history.begin(disk);
        Cursor cursor = subscribe(store, "slow");
        history.append(store, 1);
        StoreCopy moving = new StoreCopy(store, copy);
        moving.copy(() -> false);
        moving.move(List.of(cursor));
        assertThat(store.cursors().all()).as("a store is never left empty").containsExactly(cursor);
        subscribe(store, "other");
        history.append(store, 2);
        deliver(store, "slow", 1);
        moving.move(List.of(cursor));

        assertThatThrownBy(cursor::checkIsPresent).isInstanceOf(RetriableException.class);
        assertThat(history.check(History.open(copy))).isEqualTo(2);
        assertThat(History.open(copy).cursors().get("slow").acknowledged()).isEqualTo(end(cursor, 1));
    }

    @Test
    void pastTheLimitThoseBehindAreDetachedUnlessAllAre() throws IOException {
        Store store = history.begin(disk);
        Cursor stalled = subscribe(store, "stalled");
        subscribe(store, "quick");
        JournalWriter writer = store.writer(512);
        while (!store.room().isPastLimit()) {
            assertThat(store.cursors().toDetach()).isEmpty();
            journalPage(writer);
        }
        assertThat(store.cursors().toDetach()).isEmpty();
        assertThat(store.room().awaitsDelivery()).isTrue();

        deliver(store, "quick", store.head().number());
        assertThat(store.cursors().toDetach()).containsExactly(stalled);
        assertThat(store.room().awaitsDelivery()).isFalse();

        assertThatThrownBy(() -> {
                    while (store.journalBytes() < 3 * History.LIMITS.journalBytes()) {
                        journalPage(writer);
                    }
                })
                .isInstanceOf(NoRoomException.class);
        assertThat(store.journalBytes()).isCloseTo(2 * History.LIMITS.journalBytes(), within(1000L));
    }

    @Test
    void withNoRoomForACopyTheOthersGoOnAndTheStalledOneLosesNothing() throws IOException {
        Store store = history.begin(disk);
        Cursor stalled = subscribe(store, "stalled");
        subscribe(store, "quick");
        JournalWriter writer = store.writer(512);
        disk.freeBytes = History.LIMITS.journalBytes();
        while (store.journalBytes() < 3 * History.LIMITS.journalBytes()) {
            journalPage(writer);
            deliver(store, "quick", store.head().number());
        }
        store.sync();

        assertThatThrownBy(() -> detach(store, "stalled")).isInstanceOf(NoRoomException.class);
        assertThat(copy.list()).isEmpty();
        stalled.checkIsPresent();

        disk.freeBytes = Long.MAX_VALUE;
        detach(store, "stalled");
        fold(store);
        assertThat(store.journalBytes()).isZero();
        assertThat(History.open(copy).head()).isEqualTo(store.head());
        history.check(History.open(copy).version(0), 0);
    }

    @Test
    void labelsThatCouldNotBeReadAgainAreRefused() throws IOException {
        Cursor cursor = subscribe(history.begin(disk), "greedy");

        assertThatThrownBy(() -> cursor.relabel(labels -> labels.put("keys", "\u0100".repeat(11 << 20))))
                .hasMessageContaining("64 MiB");
        assertThat(History.open(disk).cursors().get("greedy").labels()).containsOnlyKeys("owner");
    }

    @Test
    void aCursorThatIsDamagedOrOutOfDateIsLostAlone() throws IOException {
        Store store = history.begin(disk);
        List<String> names = List.of("damaged", "restored", "sound");
        for (String name : names) {
            subscribe(store, name);
        }
        MemoryDisk backup = disk.copy();
        history.append(store, 1);
        names.forEach(name -> deliver(store, name, 1));
        fold(store);
        disk.files.get(CursorFile.fileName("damaged")).bytes[80] ^= 1;
        disk.files.put(CursorFile.fileName("restored"), backup.files.get(CursorFile.fileName("restored")));

        Cursors cursors = History.open(disk).cursors();
        assertThat(cursors.all()).map(Cursor::name).containsExactly("sound");
        assertThatThrownBy(() -> cursors.get("restored")).isInstanceOf(StoreLostException.class);
    }

    private Cursor subscribe(Store store, String name) throws IOException {
        Cursor cursor = store.cursors().add(name, Map.of("owner", name));
        store.cursors().place();
        cursor.seek(null, true);
        consumers.put(name, cursor.floor());
        return cursor;
    }

    private void deliver(Store store, String name, long transaction) {
        Cursor cursor = store.cursors().get(name);
        consumers.put(name, transaction);
        cursor.watermark().markDecoded(transaction, true);
        cursor.watermark().acknowledge(end(cursor, transaction));
    }

    private void detach(Store store, String name) throws IOException {
        StoreCopy moving = new StoreCopy(store, copy);
        moving.copy(() -> false);
        moving.move(List.of(store.cursors().get(name)));
    }

    private static void fold(Store store) throws IOException {
        store.fold(store.cursors().raiseFloors(store.cursors().released()), () -> false);
    }

    private static void journalPage(JournalWriter writer) throws IOException {
        writer.wholePage(1, new byte[512], 0);
        writer.commit(Commit.Kind.SINGLE, new WalPosition(1, 2, 3), 3);
        writer.flush();
    }

    private static Position end(Cursor cursor, long transaction) {
        return new Position(cursor.id(), 0, 0, 0, transaction, Position.END, 0);
    }
}
