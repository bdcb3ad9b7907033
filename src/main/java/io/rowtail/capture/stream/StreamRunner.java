package io.rowtail.capture.stream;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One database's stream for as long as a front end wants it. It is opened, closed at any failure, and opened again as
 * its {@link FailurePolicy} says. A subclass says how to open it and what to do with its events.
 *
 * <p>A runner that has work queues for a turn, and one with work left goes to the back. So an idle one costs nothing, and
 * a busy one starves no other. All use of the stream is under this object's lock. Opening can take long, so others take
 * the lock only if there is a stream.
 */
public abstract class StreamRunner {
    private enum State {
        RUNNING,
        GIVEN_UP,
        CLOSED
    }

    protected final FailurePolicy policy;
    private final AtomicInteger wakeUps = new AtomicInteger();
    private volatile State state = State.RUNNING;
    private volatile @Nullable ChangeStream stream;
    private volatile boolean isLeaving;
    private boolean hasBeenOpen;

    protected StreamRunner(FailurePolicy policy) {
        this.policy = policy;
    }

    /** Has {@link #takeTurn} called once. It runs on any thread, and must not block. */
    protected abstract void queueTurn();

    protected abstract boolean isWorthRetrying(RuntimeException cause, boolean hasBeenOpen);

    /** Hears of the failure that is not tried again, once the stream is closed. */
    protected abstract void gaveUp(RuntimeException cause);

    /** Says that there may be work. It takes no lock. */
    public void wake() {
        if (wakeUps.getAndIncrement() == 0) {
            queueTurn();
        }
    }

    /** No second turn is queued while this one lasts. */
    protected final void takeTurn(Runnable work) {
        int served = wakeUps.get();
        try {
            work.run();
        } finally {
            if (wakeUps.addAndGet(-served) > 0) {
                queueTurn();
            }
        }
    }

    public final boolean isDueToOpen() {
        return state == State.RUNNING && stream == null && policy.allowsOpening();
    }

    /** Does nothing unless it {@link #isDueToOpen}. The stream has to run {@link #wake}. */
    protected final synchronized void open(Supplier<ChangeStream> opener) {
        if (isDueToOpen()) {
            try {
                stream = opener.get();
                hasBeenOpen = true;
                wake();
            } catch (RuntimeException e) {
                fail(e);
            }
        }
    }

    /** For what is safe on any thread, such as its status. */
    public final Optional<ChangeStream> stream() {
        return Optional.ofNullable(stream);
    }

    /** Does nothing without a stream. What the work throws counts as the stream's failure. */
    protected final void withStream(Consumer<ChangeStream> work) {
        if (stream != null) {
            synchronized (this) {
                try {
                    stream().ifPresent(work);
                } catch (RuntimeException e) {
                    fail(e);
                }
            }
        }
    }

    public synchronized void fail(RuntimeException cause) {
        if (state != State.RUNNING) {
            return;
        }
        if (isWorthRetrying(cause, hasBeenOpen)) {
            policy.note(cause);
        } else {
            state = State.GIVEN_UP;
        }
        try {
            dropStream();
        } catch (RuntimeException e) {
            cause.addSuppressed(e);
        }
        if (hasGivenUp()) {
            gaveUp(cause);
        }
    }

    public final boolean hasGivenUp() {
        return state == State.GIVEN_UP;
    }

    /** Its database is no longer wanted. It is for the subclass to {@link #close}, once it has finished. */
    public void leave() {
        isLeaving = true;
        wake();
    }

    public final boolean isLeaving() {
        return isLeaving;
    }

    /** Closes the stream for good. */
    public synchronized void close() {
        try {
            dropStream();
        } finally {
            state = State.CLOSED;
        }
    }

    public final boolean isClosed() {
        return state == State.CLOSED;
    }

    private void dropStream() {
        try (ChangeStream unused = stream) {
            stream = null;
        }
    }
}
