package io.rowtail.live.files;

/** How a database is written. A change of it is a gap. */
public record FileMode(boolean wal, int pageSize) {}
