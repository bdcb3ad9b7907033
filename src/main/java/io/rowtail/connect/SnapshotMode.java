package io.rowtail.connect;

/** The values of {@code snapshot.mode}. */
enum SnapshotMode {
    INITIAL,
    NO_DATA,
    INITIAL_ONLY,
    ALWAYS,
    WHEN_NEEDED
}
