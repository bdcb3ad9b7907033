package io.rowtail.threephase.table;

import io.rowtail.RetriableException;

/** Another connection got in the way. The step was rolled back, and starting again will go on from there. */
public sealed class ConflictException extends RetriableException {
    private static final long serialVersionUID = 1L;

    public ConflictException(String cause) {
        super(cause + " Nothing is lost: try again.");
    }

    /** It only held a lock, so the same step can be repeated. */
    public static final class Locked extends ConflictException {
        private static final long serialVersionUID = 1L;

        Locked(Object file) {
            super("Another connection keeps %s locked.".formatted(file));
        }
    }
}
