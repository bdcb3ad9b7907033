package io.rowtail.capture.recording;

import io.rowtail.RowtailException;
import io.rowtail.live.files.GapException;

/** What a {@link Recorder} knows of how its store relates to the file. That decides what its next scan must allow for. */
enum RecorderState {
    /** Nothing has been tried yet, so the log may still continue from where the store ends. */
    OPENING(FileScan.Reason.GAP),
    /** The store has been level, and nothing has gone wrong since. */
    LEVEL(FileScan.Reason.ROUTINE),
    BEHIND(FileScan.Reason.GAP),
    /** A copy over the file may be under way. Only a scan that ends can tell that it is not. */
    OVERWRITTEN(FileScan.Reason.OVERWRITE),
    WRITTEN_SINCE_OVERWRITE(FileScan.Reason.WRITTEN_SINCE_OVERWRITE);

    final FileScan.Reason reason;

    RecorderState(FileScan.Reason reason) {
        this.reason = reason;
    }

    /** The state once following has ended, or has failed to begin. */
    RecorderState after(Throwable cause) {
        GapException.Kind gap = cause instanceof GapException found ? found.kind() : null;
        if (gap == GapException.Kind.OVERWRITTEN || cause instanceof RowtailException) {
            return OVERWRITTEN;
        }
        boolean isRoutine = gap == GapException.Kind.UNJOURNALLED;
        return switch (this) {
            case OPENING, BEHIND -> BEHIND;
            case LEVEL -> isRoutine ? LEVEL : BEHIND;
            case OVERWRITTEN, WRITTEN_SINCE_OVERWRITE -> isRoutine ? WRITTEN_SINCE_OVERWRITE : OVERWRITTEN;
        };
    }
}
