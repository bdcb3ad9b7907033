package io.rowtail.connect.verify;

import io.rowtail.RowtailException;

/** No verdict can be given, because the rows that are on their way do not arrive. */
final class StalledException extends RowtailException {
    private static final long serialVersionUID = 1L;

    StalledException(String message) {
        super(message);
    }
}
