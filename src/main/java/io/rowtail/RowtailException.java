package io.rowtail;

/** A failure that a user can act on. The message names the cause and the remedy, and holds no row values. */
public class RowtailException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public RowtailException(String message) {
        super(message);
    }

    public RowtailException(String message, Throwable cause) {
        super(message, cause);
    }
}
