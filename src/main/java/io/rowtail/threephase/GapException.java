package io.rowtail.threephase;

import io.rowtail.RowtailException;
import java.nio.file.Path;

/**
 * A {@link Feed} cannot go on from where it was. The message is the cause only. Starting afresh is the caller's
 * decision, because a new snapshot does not report the rows deleted meanwhile.
 */
public final class GapException extends RowtailException {
    private static final long serialVersionUID = 1L;

    private GapException(String message) {
        super(message);
    }

    static GapException taken(Path file) {
        return new GapException(
                "Changes in %s were never sent: a checkpoint compacted them, or another consumer took them."
                        .formatted(file));
    }

    static GapException unknownPosition(Path file) {
        return new GapException(
                "The position that was reached does not fit %s, which may have been replaced or restored from a backup."
                        .formatted(file));
    }
}
