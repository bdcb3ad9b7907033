package io.rowtail.diff;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Bytes;
import io.rowtail.format.Cell;
import io.rowtail.format.CorruptDatabaseException;
import io.rowtail.format.Image;
import io.rowtail.testing.MemoryPages;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Each kind of damage, to table {@code a} of the fuzzer's sample: a root on page 2 over leaves of a few rows. */
class DamageTest {
    private static final int ROOT = 2;
    private static final int RIGHT_CHILD = 8;

    private final MemoryPages pages = PageFuzzer.VALID.copy();
    private final Image image = Image.of(PageFuzzer.VALID);
    private final BtreePage leaf = image.btreePage(image.btreePage(ROOT).child(1));
    private final Cell large = leaf.cell((int) (9 - leaf.cell(0).rowid()));

    @Test
    void unknownPageType() {
        pages.bytes[at(leaf.number())] = 0;
        assertCorrupt(leaf.number(), "its type is 0");
    }

    @Test
    void indexPageInATable() {
        pages.bytes[at(leaf.number())] = 10;
        assertCorrupt(leaf.number(), "another kind of b-tree");
    }

    @Test
    void cyclicTree() {
        Bytes.put32(pages.bytes, at(ROOT) + RIGHT_CHILD, ROOT);
        assertCorrupt(ROOT, "cycle");
    }

    @Test
    void childPastTheEnd() {
        Bytes.put32(pages.bytes, at(ROOT) + RIGHT_CHILD, -1);
        assertCorrupt(ROOT, "points to page 4294967295");
    }

    @Test
    void cyclicOverflowChain() {
        Bytes.put32(pages.bytes, at(large.overflow()), large.overflow());
        assertCorrupt(large.overflow(), "cycle");
    }

    @Test
    void shortOverflowChain() {
        Bytes.put32(pages.bytes, at(large.overflow()), 0);
        assertCorrupt(large.overflow(), "points to page 0");
    }

    @Test
    void wildCellCount() {
        Bytes.put16(pages.bytes, at(leaf.number()) + 3, 60_000);
        assertCorrupt(leaf.number(), "60000 cells");
    }

    @Test
    void wildPayloadLength() {
        int cell = at(leaf.number()) + Bytes.u16(pages.bytes, at(leaf.number()) + 8);
        Arrays.fill(pages.bytes, cell, cell + 4, (byte) 0xff);
        assertCorrupt(leaf.number(), "more than the file holds");
    }

    @Test
    void wildFieldLength() {
        pages.bytes[at(leaf.number()) + leaf.cell(0).start() + 2] = (byte) 0xff;
        assertCorrupt(leaf.number(), "needs");
        assertThatThrownBy(() -> Diffs.snapshot(pages)).hasMessageNotContaining("rowid"); // It may be a hidden key.
    }

    @Test
    void rowidsOutOfOrder() {
        pages.bytes[at(leaf.number()) + leaf.cell(1).start() - 1] = 1;
        assertCorrupt(leaf.number(), "out of order");
    }

    private int at(int page) {
        return (page - 1) * pages.pageSize();
    }

    private void assertCorrupt(int page, String problem) {
        for (ThrowingCallable read :
                List.<ThrowingCallable>of(() -> Diffs.snapshot(pages), () -> Diffs.between(PageFuzzer.VALID, pages))) {
            assertThatThrownBy(read)
                    .isInstanceOf(CorruptDatabaseException.class)
                    .hasMessageContainingAll("test.db is corrupt at page " + page + ":", problem);
        }
    }
}
