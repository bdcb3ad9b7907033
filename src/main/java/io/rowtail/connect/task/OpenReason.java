package io.rowtail.connect.task;

/** Why a {@link ChangeStream} is being opened. */
enum OpenReason {
    START,
    /** After a failure within one run of the task, which is no reason for another snapshot. */
    RETRY,
    /** The stream cannot go on from where it was, and the user has allowed a new one. */
    AFRESH
}
