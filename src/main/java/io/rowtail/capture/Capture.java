package io.rowtail.capture;

import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Follows a SQLite database that another process writes. Commits are copied into a store in the background,
 * whether or not anyone polls, and stay there until they are acknowledged.
 *
 * <p>{@link #poll} and {@link #close} are for one thread at a time; the rest is thread-safe. Nothing else in this
 * process may open the database's files meanwhile: closing them would drop the locks.
 */
public final class Capture implements AutoCloseable {
    private final Semaphore signal = new Semaphore(0);
    private final ChangeStream stream;

    private Capture(Path database, CaptureOptions options) {
        Runnable signalPoll = () -> {
            if (signal.availablePermits() == 0) {
                signal.release();
            }
        };
        stream = Subscriber.readOnce(database, options.forStore(), options.forStream(signalPoll));
    }

    /**
     * Checks the database, locks the store and starts following. It does not wait for the first copy or a catch-up.
     *
     * @throws io.rowtail.store.StoreBusyException if another capture has the store
     * @throws io.rowtail.store.StoreLostException if the stream cannot go on from where it was
     * @throws io.rowtail.RowtailException if the database or the store's directory cannot be used
     */
    public static Capture open(Path database, CaptureOptions options) {
        return new Capture(database, options);
    }

    /**
     * The next events: at most {@code maxEvents} and a few MiB, which may span or split transactions. Returns as soon
     * as there are any, and otherwise about 20 ms after the timeout at the latest.
     *
     * @throws io.rowtail.RowtailException after all events before the failure have been returned; close, and open again
     */
    public List<Event> poll(int maxEvents, Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        long limit = TimeUnit.NANOSECONDS.convert(timeout);
        while (true) {
            signal.drainPermits();
            List<Event> events = stream.poll(maxEvents);
            long left = limit - (System.nanoTime() - start);
            if (!events.isEmpty() || left <= 0 || !signal.tryAcquire(left, TimeUnit.NANOSECONDS)) {
                return events;
            }
        }
    }

    /**
     * Says that all events up to a position are safe, so that the store can let go of them. It does not wait for the
     * disk. Older positions, and those of other stores, are ignored.
     */
    public void acknowledge(Position position) {
        stream.acknowledge(position);
    }

    public Status status() {
        return stream.status();
    }

    /** Lets go of the database and the store, and saves the last acknowledgement. */
    @Override
    public void close() {
        stream.close();
    }
}
