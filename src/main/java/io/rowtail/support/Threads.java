package io.rowtail.support;

import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The engine's background threads. All databases share them, nobody interrupts them, and they end when idle. */
public final class Threads {
    private Threads() {}

    /** A task that throws is logged as an error. */
    public static ScheduledThreadPoolExecutor pool(String name, int size) {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(size, daemons(name)) {
            /** The pool's other ways to run a task once, {@code execute} among them, come here. */
            @Override
            public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
                return super.schedule(() -> runLogged(name, task), delay, unit);
            }
        };
        pool.setKeepAliveTime(1, TimeUnit.MINUTES);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    public static ThreadFactory daemons(String name) {
        return work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    private static void runLogged(String name, Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            System.getLogger(Threads.class.getName())
                    .log(System.Logger.Level.ERROR, "A task of " + name + " failed", e);
        }
    }
}
