package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.WalPosition;
import io.rowtail.store.DeltaBaseFinder.DeltaBase;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A page of the old base is in the cache, and a fold ends just after the finder's first look at the base. */
class DeltaBaseFinderTest {
    private static final int PAGE_SIZE = 512;
    private static final Commit OLD = commit(0, 1000);
    private static final Commit NEW = commit(1, 2000);

    private final byte[] cached = new byte[PAGE_SIZE];

    @Test
    void theCachedPageIsUsedIfTheFinderHasSeenAllThatWasFolded() throws IOException {
        assertThat(findDuringFold(OLD.end()).bytes()).isSameAs(cached);
    }

    @Test
    void theCachedPageIsRefusedIfTheFoldMayHaveChangedIt() throws IOException {
        assertThat(findDuringFold(NEW.end())).isNull();
    }

    private DeltaBase findDuringFold(long since) throws IOException {
        Disk disk = new MemoryDisk();
        BaseCopy folding = new BaseCopy(disk, 0, OLD) {
            @Override
            Commit commit() {
                Commit seen = super.commit();
                reach(NEW);
                return seen;
            }
        };
        PageCache cache = new StoreMemory().newCache();
        cache.put(1, PageCache.version(Journal.START, OLD.end()), cached, 0);
        return new DeltaBaseFinder(folding, new Journal(disk, 1 << 20), cache, PAGE_SIZE, since).find(1, () -> false);
    }

    private static Commit commit(long number, long end) {
        return new Commit(number, Commit.Kind.SINGLE, 0, new WalPosition(1, 2, 3), PAGE_SIZE, 1, end);
    }
}
