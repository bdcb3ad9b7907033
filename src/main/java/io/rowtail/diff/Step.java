package io.rowtail.diff;

/** Work that is done a page or a row at a time, so that one thread can share itself out and stop at any point. */
public interface Step extends AutoCloseable {
    /** Does a little, yielding at most one change. Returns false once nothing is left. */
    boolean advance();

    /** Gives back temporary files. Needed only for work that is left unfinished. */
    @Override
    default void close() {}

    /** Does all that is left. */
    default void finish() {
        try (Step step = this) {
            while (step.advance()) {}
        }
    }
}
