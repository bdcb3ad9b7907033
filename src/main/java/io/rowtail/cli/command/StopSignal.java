package io.rowtail.cli.command;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** On Ctrl-C or SIGTERM, gives a command's batch time to finish, so that the next run repeats nothing. */
public final class StopSignal implements AutoCloseable {
    private static final long SHUTDOWN_MILLIS = 2000;

    private final CountDownLatch stop = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);

    public StopSignal() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::shutDown));
    }

    boolean isGiven() {
        return stop.getCount() == 0;
    }

    /** Returns early, and true, if the signal is given. */
    public boolean await(long millis) throws InterruptedException {
        return stop.await(millis, TimeUnit.MILLISECONDS);
    }

    private void shutDown() {
        stop.countDown();
        try {
            stopped.await(SHUTDOWN_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Says that the command has put everything away. */
    @Override
    public void close() {
        stopped.countDown();
    }
}
