package io.rowtail.threephase.table;

import java.time.Duration;

/**
 * How Rowtail shares the write lock with the application.
 *
 * @param turn how long a transaction goes on moving rows
 * @param pause how long the lock is left free before the next
 */
public record Pace(Duration turn, Duration pause) {
    /** SQLite's busy handler, having waited for one turn, sleeps for up to 25 ms at a time: the pause outlasts that. */
    public static final Pace POLITE = new Pace(Duration.ofMillis(25), Duration.ofMillis(30));
}
