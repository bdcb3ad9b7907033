package io.rowtail.store;

import io.rowtail.RetriableException;

/** Another capture has the store open. Trying again succeeds once that one has closed. */
public final class StoreBusyException extends RetriableException {
    private static final long serialVersionUID = 1L;

    StoreBusyException(String store) {
        super("The store %s is in use. Stop the other Rowtail that uses it, or choose another state directory."
                .formatted(store));
    }
}
