package io.rowtail.delta;

import io.rowtail.RowtailException;

/** A delta is damaged, or was made from another base. The two cannot always be told apart. */
public final class DeltaException extends RowtailException {
    private static final long serialVersionUID = 1L;

    DeltaException(String problem) {
        super("The delta is damaged or was made from another value: %s.".formatted(problem));
    }
}
