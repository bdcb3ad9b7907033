package io.rowtail.format;

import java.util.Arrays;

/** A growing list of page numbers, at four bytes each. */
public final class PageList {
    private static final int INITIAL = 4;
    private static final int RETAINED = 2048;

    private int[] pages = new int[INITIAL];
    private int size;

    public void add(int page) {
        if (size == pages.length) {
            pages = Arrays.copyOf(pages, size + (size >> 1));
        }
        pages[size++] = page;
    }

    public int get(int index) {
        return pages[index];
    }

    public int size() {
        return size;
    }

    public boolean contains(int page) {
        for (int i = 0; i < size; i++) {
            if (pages[i] == page) {
                return true;
            }
        }
        return false;
    }

    public int removeLast() {
        return pages[--size];
    }

    /** Empties the list, and gives back what one large transaction took. */
    public void clear() {
        size = 0;
        if (pages.length > RETAINED) {
            pages = new int[INITIAL];
        }
    }
}
