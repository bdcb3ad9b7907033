package io.rowtail.connect.task;

import java.time.Duration;

/**
 * How often a task does its chores.
 *
 * @param poll the longest wait of a poll, since the worker can only stop or pause a task between two
 * @param offsets between rounds of opening databases and passing on the stored offsets
 * @param tend between visits to databases that may have nothing to deliver
 * @param listing between listings of a fleet
 */
public record TaskPace(Duration poll, Duration offsets, Duration tend, Duration listing) {
    public static final TaskPace USUAL =
            new TaskPace(Duration.ofMillis(100), Duration.ofMillis(250), Duration.ofSeconds(1), Duration.ofSeconds(2));
}
