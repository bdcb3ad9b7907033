package io.rowtail.connect.config;

/** The values of {@code snapshot.mode}. */
public enum SnapshotMode {
    INITIAL,
    NO_DATA,
    INITIAL_ONLY,
    ALWAYS,
    WHEN_NEEDED
}
