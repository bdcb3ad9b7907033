package io.rowtail.threephase;

import io.rowtail.RowtailException;

/** Another connection got in the way. The step was rolled back, and starting again will go on from there. */
public sealed class TryAgainException extends RowtailException {
    private static final long serialVersionUID = 1L;

    TryAgainException(String cause) {
        super(cause + " Nothing is lost: try again.");
    }

    /** It only held a lock, so the same step can be repeated. */
    static final class Locked extends TryAgainException {
        private static final long serialVersionUID = 1L;

        Locked(Object file) {
            super("Another connection keeps %s locked.".formatted(file));
        }
    }
}
