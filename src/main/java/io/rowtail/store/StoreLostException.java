package io.rowtail.store;

import io.rowtail.StreamLostException;

/** The store is missing, damaged, of a newer format or another's. */
public final class StoreLostException extends StreamLostException {
    private static final long serialVersionUID = 1L;

    public StoreLostException(String store, String problem) {
        super("The store %s %s.".formatted(store, problem));
    }

    /** As another process has worded it. */
    public StoreLostException(String message) {
        super(message);
    }
}
