package io.rowtail.diff;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.TreeWalk;
import org.jspecify.annotations.Nullable;

/**
 * Finds the pages in which two versions of one b-tree differ. The new version is walked first, down to the subtrees
 * that the old one has too, and then the old one, around those subtrees. This also finds freed pages, which SQLite does
 * not write to the log.
 */
final class TreeChange implements Step {
    /** One version of the tree, and those of its pages that hold rows and are not in the other. */
    static final class Side {
        final Image image;
        final int root;
        final boolean rowids;
        final PageList rowPages = new PageList();

        /** @param root 0 if the tree does not exist in this version */
        Side(Image image, int root, boolean rowids) {
            this.image = image;
            this.root = root;
            this.rowids = rowids;
        }
    }

    final Side before;
    final Side after;
    /** Whether an unchanged record is an unchanged row. If not, no subtree is left out. */
    final boolean comparable;

    private final PageIndex index;
    private final PageList removed = new PageList();
    /** Pairs of page and parent, with an overflow page's parent negated. */
    private final PageList added = new PageList();

    private final Steps steps = new Steps();
    private @Nullable PageList tops;
    private int lastParent;
    private boolean lastParentIsOurs;

    TreeChange(PageIndex index, Side before, Side after, boolean comparable) {
        this.index = index;
        this.before = before;
        this.after = after;
        this.comparable = comparable;
        steps.add(new Walk(after, this::enterNew));
        steps.add(new Walk(before, (page, parent, overflow) -> enterOld(page)));
    }

    /** Starts both walks at pages that have nothing changed above them, and not at the roots. */
    void startBelowRoot(PageList pages, SpillSpace spill) {
        tops = pages;
        if (pages.size() > 1 && before.rowids) {
            steps.addFirst(new RowidOrder(before.image, pages, spill));
        }
    }

    @Override
    public boolean advance() {
        return steps.advance();
    }

    @Override
    public void close() {
        steps.close();
    }

    private final class Walk implements Step {
        private final Side side;
        private final TreeWalk.Guide guide;
        private @Nullable TreeWalk walk;

        Walk(Side side, TreeWalk.Guide guide) {
            this.side = side;
            this.guide = guide;
        }

        @Override
        public boolean advance() {
            if (walk == null) {
                walk = new TreeWalk(side.image, side.rowids, guide);
                if (tops != null) {
                    for (int i = tops.size() - 1; i >= 0; i--) {
                        walk.start(tops.get(i), index.parent(tops.get(i)));
                    }
                } else if (side.root != 0) {
                    walk.start(side.root, side.root);
                }
            }
            BtreePage page = walk.next();
            if (page != null && page.rowCount() > 0) {
                side.rowPages.add(page.number());
            }
            return page != null;
        }
    }

    private boolean enterNew(int page, int parent, boolean overflow) {
        if (index.has(page, PageIndex.REACHED)) {
            throw TreeWalk.usedTwice(after.image, page);
        }
        int oldParent = index.parent(page);
        boolean kept = comparable
                && oldParent != 0
                && !index.has(page, PageIndex.DIRTY)
                && index.isOverflow(page) == overflow
                && isOurs(oldParent);
        index.mark(page, kept ? PageIndex.REACHED | PageIndex.KEPT : PageIndex.REACHED);
        if (!kept || oldParent != parent) {
            added.add(page);
            added.add(overflow ? -parent : parent);
        }
        return !kept;
    }

    private boolean enterOld(int page) {
        boolean gone = !index.has(page, PageIndex.KEPT);
        if (gone) {
            removed.add(page);
        }
        return gone;
    }

    /** After a VACUUM or in another file, a page with the same number and bytes can belong to another table. */
    private boolean isOurs(int oldParent) {
        if (oldParent != lastParent) {
            lastParent = oldParent;
            lastParentIsOurs = index.root(oldParent) == before.root;
        }
        return lastParentIsOurs;
    }

    /** Updating the index takes two rounds over all trees, since a page can pass from one to another. */
    void removeOldPages() {
        for (int i = 0; i < removed.size(); i++) {
            index.remove(removed.get(i));
        }
        removed.clear();
    }

    void addNewPages() {
        for (int i = 0; i < added.size(); i += 2) {
            int page = added.get(i);
            if (index.parent(page) != 0 && !index.has(page, PageIndex.KEPT)) {
                throw TreeWalk.usedTwice(after.image, page);
            }
            index.put(page, Math.abs(added.get(i + 1)), added.get(i + 1) < 0);
        }
        added.clear();
    }

    /** Whether an overflow chain is the same in both versions. */
    boolean isKept(int page) {
        return index.has(page, PageIndex.KEPT);
    }
}
