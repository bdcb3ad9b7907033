package io.rowtail.threephase.stream;

import io.rowtail.StreamLostException;
import java.nio.file.Path;

/** Changes have gone past a {@link ChangesetFeed}, or it does not know the position. The message is the cause only. */
final class FeedLostException extends StreamLostException {
    private static final long serialVersionUID = 1L;

    private FeedLostException(String message) {
        super(message);
    }

    static FeedLostException taken(Path file) {
        return new FeedLostException(
                "Changes in %s were never sent: a checkpoint compacted them, or another consumer took them."
                        .formatted(file));
    }

    static FeedLostException unknownPosition(Path file) {
        return new FeedLostException(
                "The position that was reached does not fit %s, which may have been replaced or restored from a backup."
                        .formatted(file));
    }
}
