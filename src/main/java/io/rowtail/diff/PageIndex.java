package io.rowtail.diff;

import io.rowtail.format.PageList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parent of every page in the captured tables, which leads from a changed page to its table and prunes the rest.
 * A root is its own parent, an overflow page's parent is the page that points to it, and other pages have none. With
 * a byte of marks, that is five bytes a page.
 */
final class PageIndex {
    /** The page or one below it is in the commit. */
    static final int DIRTY = 2;
    /** A b-tree page that is in the commit, or one of whose overflow pages is. */
    static final int CHANGED = 4;
    /** The page and all below it are the same in both versions of its table. */
    static final int KEPT = 8;
    /** The new version of some table has reached the page. */
    static final int REACHED = 16;

    /** A page below this one is in the commit. */
    static final int DIRTY_BELOW = 32;

    private static final int OVERFLOW = 1;
    private static final int CHUNK_BITS = 10;
    private static final int CHUNK_MASK = (1 << CHUNK_BITS) - 1;

    private static final class Block {
        final int[] parents = new int[CHUNK_MASK + 1];
        final byte[] flags = new byte[CHUNK_MASK + 1];
    }

    private @Nullable Block[] chunks = new Block[1];
    private final PageList marked = new PageList();

    /** The page's parent, or 0 if it is not indexed. */
    int parent(int page) {
        Block chunk = find(page);
        return chunk == null ? 0 : chunk.parents[page & CHUNK_MASK];
    }

    /** The root of the page's tree, or 0. */
    int root(int page) {
        int at = page;
        for (int parent = parent(at); parent != at && parent != 0; parent = parent(at)) {
            at = parent;
        }
        return parent(at);
    }

    boolean isOverflow(int page) {
        return has(page, OVERFLOW);
    }

    void put(int page, int parent, boolean overflow) {
        Block chunk = create(page);
        int slot = page & CHUNK_MASK;
        chunk.parents[slot] = parent;
        chunk.flags[slot] = (byte) ((chunk.flags[slot] & ~OVERFLOW) | (overflow ? OVERFLOW : 0));
    }

    void remove(int page) {
        put(page, 0, false);
    }

    boolean has(int page, int marks) {
        Block chunk = find(page);
        return chunk != null && (chunk.flags[page & CHUNK_MASK] & marks) != 0;
    }

    void mark(int page, int marks) {
        byte[] flags = create(page).flags;
        if ((flags[page & CHUNK_MASK] & ~OVERFLOW) == 0) {
            marked.add(page);
        }
        flags[page & CHUNK_MASK] |= (byte) marks;
    }

    /**
     * Clears the last commit's marks, and marks the paths to this one's pages. Returns, by root, the highest changed
     * pages of each tree. All that lies above them is the same in both versions.
     */
    Map<Integer, PageList> markChanged(PageList changed) {
        for (int i = 0; i < marked.size(); i++) {
            create(marked.get(i)).flags[marked.get(i) & CHUNK_MASK] &= OVERFLOW;
        }
        marked.clear();
        for (int i = 0; i < changed.size(); i++) {
            if (parent(changed.get(i)) != 0) {
                markPath(changed.get(i));
            }
        }
        Map<Integer, PageList> tops = new HashMap<>(4);
        for (int i = 0; i < marked.size(); i++) {
            int page = marked.get(i);
            if (has(page, CHANGED) && !hasChangedAncestor(page)) {
                tops.computeIfAbsent(root(page), root -> new PageList()).add(page);
            }
        }
        return tops;
    }

    private void markPath(int changed) {
        int page = changed;
        int marks = DIRTY | CHANGED;
        while (true) {
            boolean isJoined = has(page, DIRTY) || parent(page) == page;
            mark(page, isOverflow(page) ? DIRTY : marks);
            if (isJoined) {
                return;
            }
            marks = isOverflow(page) ? DIRTY | DIRTY_BELOW | CHANGED : DIRTY | DIRTY_BELOW;
            page = parent(page);
        }
    }

    private boolean hasChangedAncestor(int page) {
        for (int at = page; parent(at) != at; ) {
            at = parent(at);
            if (has(at, CHANGED)) {
                return true;
            }
        }
        return false;
    }

    private @Nullable Block find(int page) {
        int number = page >>> CHUNK_BITS;
        return number < chunks.length ? chunks[number] : null;
    }

    private Block create(int page) {
        int number = page >>> CHUNK_BITS;
        if (number >= chunks.length) {
            chunks = Arrays.copyOf(chunks, number + 1 + number / 2);
        }
        Block chunk = chunks[number];
        if (chunk == null) {
            chunk = new Block();
            chunks[number] = chunk;
        }
        return chunk;
    }
}
