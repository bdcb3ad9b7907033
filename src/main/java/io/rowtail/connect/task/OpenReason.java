package io.rowtail.connect.task;

import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.connect.config.SnapshotMode;

/** Why a {@link ChangeStream} is being opened. */
enum OpenReason {
    START,
    /** After a failure within one run of the task, which is no reason for another snapshot. */
    RETRY,
    /** The stream cannot go on from where it was, and the user has allowed a new one. */
    AFRESH;

    Snapshot snapshot(SnapshotMode mode) {
        return switch (mode) {
            case NO_DATA -> Snapshot.NEVER;
            case ALWAYS -> this == START ? Snapshot.ALWAYS : Snapshot.INITIAL;
            case INITIAL, INITIAL_ONLY, WHEN_NEEDED -> Snapshot.INITIAL;
        };
    }
}
