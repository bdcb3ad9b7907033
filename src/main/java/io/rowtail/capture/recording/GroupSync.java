package io.rowtail.capture.recording;

import io.rowtail.store.Store;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Syncs the journal. The first commit after a pause is synced at once, and those that follow in groups. Thread-safe. */
final class GroupSync {
    /** Syncing without a break would slow the application's own syncs, and wake the decoder for every commit. */
    private static final long PAUSE_NANOS = 3_000_000;

    private final Store store;
    private final Jobs jobs;
    private final Runnable synced;
    private final AtomicBoolean queued = new AtomicBoolean();
    private volatile long syncedAt;

    GroupSync(Store store, Jobs jobs, Runnable synced) {
        this.store = store;
        this.jobs = jobs;
        this.synced = synced;
        syncedAt = jobs.nanoTime();
    }

    void request() {
        if (queued.compareAndSet(false, true)) {
            jobs.sync(Math.max(0, syncedAt + PAUSE_NANOS - jobs.nanoTime()), this::sync);
        }
    }

    private void sync() throws IOException {
        store.sync();
        synced.run();
        syncedAt = jobs.nanoTime();
        queued.set(false);
        if (!store.isSynced()) {
            request();
        }
    }
}
