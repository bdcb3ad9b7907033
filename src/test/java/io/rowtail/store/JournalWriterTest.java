package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.rowtail.format.PageSource;
import io.rowtail.format.WalPosition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A delta is only as good as the version that it was taken from. */
class JournalWriterTest {
    private static final int PAGE_SIZE = 512;
    private static final int PAGES = 6;
    private static final WalPosition LOG = new WalPosition(1, 2, 3);

    /** The pages after each commit. */
    private final List<List<byte[]>> versions = new ArrayList<>();

    private final List<byte[]> pages = new ArrayList<>();
    private Store store;
    private JournalWriter writer;

    @BeforeEach
    void makeFirstCopy() throws IOException {
        store = Store.create(new MemoryDisk(), History.DATABASE, new Store.Limits(1 << 20, 0), History.MEMORY);
        writer = store.writer(PAGE_SIZE);
        Random random = new Random(0);
        while (pages.size() < PAGES) {
            grow(random);
        }
        store.finishCopy(commit(), () -> false);
    }

    @Test
    void aSmallChangeToAStoredPageTakesLittleRoomUnlessTimeIsShort() throws IOException {
        History.evictAllPages();
        set(1, 100, 1, true);
        commit();
        assertThat(store.journalBytes()).isLessThan(PAGE_SIZE / 4);
        set(2, 100, 1, false);
        commit();
        assertThat(store.journalBytes()).isGreaterThan(PAGE_SIZE);
        check();
    }

    @Test
    void aFoldMayFallBetweenAChangeAndItsReversal() throws IOException {
        byte original = pages.get(0)[100];
        set(1, 100, original + 1, true);
        Commit changed = commit();
        History.evictAllPages();
        set(1, 100, original, true);
        commit();
        store.fold(changed.number(), () -> false);
        History.evictAllPages();
        check();
    }

    @Test
    void aFoldMayFallBetweenLookingForAPageAndReadingIt() throws IOException {
        set(1, 100, 1, true);
        Commit changed = commit();
        History.evictAllPages();
        pages.set(0, pages.get(0).clone());
        pages.get(0)[200]++;
        writer.page(1, pages.get(0), 0, () -> {
            assertThatNoException().isThrownBy(() -> store.fold(changed.number(), () -> false));
            return true;
        });
        commit();
        assertThat(store.base()).isEqualTo(changed);
        assertThat(store.journalBytes()).as("the size of a delta").isLessThan(PAGE_SIZE / 4);
        History.evictAllPages();
        check();
    }

    @Test
    void anAbandonedTransactionLeavesNothingInTheCache() throws IOException {
        set(1, 100, 1, true);
        abandon();
        byte[] other = new byte[PAGE_SIZE];
        pages.set(0, other);
        writer.wholePage(1, other, 0);
        commit();
        check();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void everyVersionIsExactWhateverHappensBetweenCommits(long seed) throws IOException {
        Random random = new Random(seed);
        Replay follower = store.replay(store.base().number());
        for (int step = 0; step < 3000; step++) {
            for (int edits = random.nextInt(4); edits > 0; edits--) {
                // Few places and values, so that bytes often change back.
                set(1 + random.nextInt(pages.size()), 64 * random.nextInt(3), random.nextInt(2), step % 7 != 0);
            }
            switch (random.nextInt(40)) {
                case 0 -> abandon();
                case 1, 2 -> grow(random);
                case 3, 4 ->
                    pages.subList(Math.max(2, pages.size() - 1), pages.size()).clear();
                default -> {}
            }
            long head = commit().number();
            if (random.nextBoolean()) {
                History.evictAllPages();
            }
            follow(follower);
            switch (random.nextInt(12)) {
                case 0, 1 -> store.fold(head - random.nextInt(4), () -> false);
                case 2, 3, 4, 5 -> History.evictAllPages();
                case 6 -> check();
                default -> {}
            }
        }
        check();
    }

    private void set(int page, int offset, int value, boolean mayRead) throws IOException {
        byte[] bytes = pages.get(page - 1).clone();
        bytes[offset] = (byte) value;
        pages.set(page - 1, bytes);
        writer.page(page, bytes, 0, () -> mayRead);
    }

    /** A new page is much like any that had its number before. */
    private void grow(Random random) throws IOException {
        byte[] bytes = new byte[PAGE_SIZE];
        new Random(pages.size()).nextBytes(bytes);
        pages.add(bytes);
        set(pages.size(), 0, random.nextInt(2), true);
    }

    private Commit commit() throws IOException {
        Commit commit = writer.commit(Commit.Kind.SINGLE, LOG, pages.size());
        writer.flush();
        store.sync();
        versions.add(List.copyOf(pages));
        return commit;
    }

    private void abandon() throws IOException {
        writer.flush();
        store.dropUnfinished();
        writer = store.writer(PAGE_SIZE);
        pages.clear();
        pages.addAll(versions.get(versions.size() - 1));
    }

    private void check() throws IOException {
        Replay replay = store.replay(store.base().number());
        check(replay.after(), replay.commit());
        follow(replay);
    }

    private void follow(Replay replay) {
        while (replay.hasNext()) {
            if (replay.advance()) {
                check(replay.after(), replay.commit());
            }
        }
    }

    private void check(PageSource actual, Commit commit) {
        List<byte[]> expected = versions.get((int) commit.number());
        assertThat(actual.pageCount()).isEqualTo(expected.size());
        for (int page = 1; page <= expected.size(); page++) {
            assertThat(actual.page(page))
                    .as("page %d after commit %d", page, commit.number())
                    .isEqualTo(expected.get(page - 1));
        }
    }
}
