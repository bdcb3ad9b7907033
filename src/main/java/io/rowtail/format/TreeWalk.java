package io.rowtail.format;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Visits a b-tree's pages, parents first and leaves in key order, leaving out what its {@link Guide} declines. */
public final class TreeWalk {
    /** Chooses where to go. It must refuse to enter a page twice, or a cyclic tree would never end. */
    public interface Guide {
        /** Whether to visit a page and what hangs from it. An overflow page's parent is the page that points to it. */
        boolean enter(int page, int parent, boolean overflow);
    }

    private final Image image;
    private final boolean rowids;
    private final Guide guide;
    private final PageList pending = new PageList();

    public TreeWalk(Image image, boolean rowids, Guide guide) {
        this.image = image;
        this.rowids = rowids;
        this.guide = guide;
    }

    /** Adds a subtree, if the guide agrees, ahead of those added before. A root is its own parent. */
    public TreeWalk start(int page, int parent) {
        if (guide.enter(page, parent, false)) {
            pending.add(page);
        }
        return this;
    }

    /** Walks all of a tree's b-tree pages, and none of its overflow pages. */
    public static TreeWalk whole(Image image, int root, boolean rowids) {
        BitSet seen = new BitSet();
        return new TreeWalk(image, rowids, (page, parent, overflow) -> {
                    if (seen.get(page)) {
                        throw usedTwice(image, page);
                    }
                    seen.set(page);
                    return !overflow;
                })
                .start(root, root);
    }

    public static CorruptDatabaseException usedTwice(Image image, int page) {
        return image.corrupt(page, "two pointers lead to it, or its tree has a cycle");
    }

    /** The next page, or null at the end. */
    public @Nullable BtreePage next() {
        if (pending.size() == 0) {
            return null;
        }
        BtreePage page = image.btreePage(pending.removeLast());
        if (page.hasRowids() != rowids) {
            throw page.corrupt("it belongs to another kind of b-tree than its table");
        }
        for (int i = page.childCount() - 1; i >= 0; i--) {
            start(page.child(i), page.number());
        }
        for (int i = page.nextOverflowing(0); i < page.rowCount(); i = page.nextOverflowing(i + 1)) {
            follow(page.cell(i).chain(), page.number());
        }
        return page;
    }

    private void follow(OverflowChain chain, int owner) {
        for (int parent = owner; chain.next() != 0 && guide.enter(chain.next(), parent, true); chain.advance()) {
            parent = chain.next();
        }
    }
}
