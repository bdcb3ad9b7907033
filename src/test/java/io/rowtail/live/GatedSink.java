package io.rowtail.live;

import static org.awaitility.Awaitility.await;

import io.rowtail.format.WalPosition;
import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.DirectoryWatch.WatchedFile;
import io.rowtail.live.follow.CommitFollower;
import io.rowtail.live.follow.CommitSink;
import io.rowtail.live.follow.Copier;
import io.rowtail.live.wal.LogFollower;
import java.io.IOException;
import java.nio.file.Files;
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
    private final CompletableFuture<Integer> barrier = new CompletableFuture<>();
    private final DatabaseFiles files;
    private final CommitFollower follower;

    public GatedSink(Path database) throws IOException {
        Copier copier = OpenFiles.copier();
        files = OpenFiles.acquire(database);
        follower = copier.join(files, files.mode(), () -> new LogFollower(files, copier, files.mode()), this, null);
        started.join();
    }

    public boolean isStuck() {
        return pages.hasQueuedThreads();
    }

    /** Does now what a background thread does every few milliseconds while the sink is stuck. */
    public void tendPin() {
        follower.tendLocks();
    }

    /** How many commits it has at the barrier. */
    public CompletableFuture<Integer> requestBarrier() {
        follower.requestBarrier(this);
        return barrier;
    }

    /** Keeps all file events from this JVM until the result is closed. */
    public AutoCloseable blockFileEvents() throws IOException {
        Semaphore gate = new Semaphore(0);
        Path path = files.path().resolveSibling("gate");
        WatchedFile watched = OpenFiles.copier().watch().watch(path, event -> gate.acquireUninterruptibly());
        Files.createFile(path);
        await().until(gate::hasQueuedThreads);
        return () -> {
            watched.close();
            gate.release(1 << 24);
        };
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
    public void barrier(WalPosition position) {
        barrier.complete(commits.get());
    }

    @Override
    public void paused(String reason) {}

    @Override
    public void stopped(Throwable cause) {
        stopped.complete(cause);
    }

    @Override
    public void close() throws IOException {
        open();
        follower.remove(this);
        OpenFiles.release(files);
    }
}
