package io.rowtail.testing;

import io.rowtail.format.WalPosition;
import io.rowtail.live.CommitAccess;
import io.rowtail.live.LiveDatabase;
import io.rowtail.live.follow.CommitSink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/** Takes a page for each permit. While it waits for one, no database in this JVM is copied. */
public class GatedSink implements CommitSink, AutoCloseable {
    public final Semaphore pages = new Semaphore(0);
    public final AtomicInteger commits = new AtomicInteger();
    public final CompletableFuture<Throwable> stopped = new CompletableFuture<>();
    public volatile WalPosition last;

    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private final LiveDatabase live;
    private final CommitAccess log;

    public GatedSink(Path database) throws IOException {
        live = LiveDatabase.open(database);
        log = live.access();
        log.follow(null, this);
        started.join();
    }

    public boolean isStuck() {
        return pages.hasQueuedThreads();
    }

    public GatedSink open() {
        pages.release(1 << 24);
        return this;
    }

    @Override
    public void started() {
        started.complete(null);
    }

    @Override
    public void resumed(BitSet behind) {}

    @Override
    public void page(int number, byte[] buffer, int offset) {
        pages.acquireUninterruptibly();
    }

    @Override
    public void commit(WalPosition position, int pageCount) {
        last = position;
        commits.incrementAndGet();
    }

    @Override
    public void flush() {}

    @Override
    public void barrier(WalPosition position) {}

    @Override
    public void paused(String reason) {}

    @Override
    public void stopped(Throwable cause) {
        stopped.complete(cause);
    }

    @Override
    public void close() throws IOException {
        open();
        try (live) {
            log.close();
        }
    }
}
