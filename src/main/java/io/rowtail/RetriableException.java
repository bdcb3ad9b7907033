package io.rowtail;

/** Something that will pass is in the way, such as a lock. Nothing is lost: close, wait and open again. */
public class RetriableException extends RowtailException {
    private static final long serialVersionUID = 1L;

    public RetriableException(String message) {
        super(message);
    }
}
