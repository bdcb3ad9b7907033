package io.rowtail.diff;

/** Takes changes in the order of their places, which do not depend on which other tables are captured. */
public interface ChangeSink {
    /**
     * Takes the next change.
     *
     * @param section 0 for schema changes; for a row, its table's number from 1, among the tables of both versions
     * @param index for a schema change, its table's number from 0; for a row, how many of its table came before
     */
    void accept(Change change, int section, long index);
}
