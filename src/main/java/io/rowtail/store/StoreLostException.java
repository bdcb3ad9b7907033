package io.rowtail.store;

import io.rowtail.RowtailException;

/**
 * The stream cannot go on from where it was: the store is missing, damaged, of a newer format or another's. Starting
 * afresh is the caller's decision, because a new snapshot does not report the rows deleted meanwhile.
 */
public final class StoreLostException extends RowtailException {
    private static final long serialVersionUID = 1L;

    public StoreLostException(String store, String problem) {
        super("The store %s %s.".formatted(store, problem));
    }
}
