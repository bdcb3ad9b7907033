package io.rowtail;

/**
 * The stream cannot go on from where it was, however often that is tried. Starting afresh is the caller's decision,
 * because a new snapshot does not report the rows deleted meanwhile.
 */
public abstract class StreamLostException extends RowtailException {
    private static final long serialVersionUID = 1L;

    protected StreamLostException(String message) {
        super(message);
    }
}
