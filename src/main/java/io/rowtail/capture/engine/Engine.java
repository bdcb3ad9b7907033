package io.rowtail.capture.engine;

import io.rowtail.diff.SortBudget;
import io.rowtail.schema.LayoutCache;
import io.rowtail.store.StoreMemory;
import io.rowtail.support.Scheduler;

/**
 * The threads, the clock and the memory that streams share, so that a thousand databases take no more of them than one.
 *
 * @param bulk for attaching, scanning and folding
 * @param sync for syncs, on which latency depends; they mostly wait for the disk, so several can overlap
 * @param timer for wake-ups, which never block
 */
public record Engine(
        Scheduler bulk,
        Scheduler sync,
        Scheduler timer,
        StoreMemory storeMemory,
        SortBudget sortBudget,
        LayoutCache layouts) {
    /** The one that the library and the front ends use. It has no threads while it has no work. */
    public static final Engine SHARED = new Engine(
            Scheduler.onThreads("rowtail-bulk", 3),
            Scheduler.onThreads("rowtail-sync", 8),
            Scheduler.onThreads("rowtail-timer", 1),
            new StoreMemory(),
            new SortBudget(),
            new LayoutCache());
}
