package io.rowtail.testing;

import io.rowtail.support.Scheduler;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;

/** A clock that moves only when it is told to, and runs the tasks that fall due on the caller's thread. */
public final class FakeScheduler implements Scheduler {
    private record Task(long dueNanos, long order, Runnable work) {}

    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::dueNanos).thenComparingLong(Task::order));
    private long nowNanos;
    private long scheduled;

    @Override
    public long nanoTime() {
        return nowNanos;
    }

    @Override
    public void schedule(long delayNanos, Runnable task) {
        tasks.add(new Task(nowNanos + Math.max(0, delayNanos), scheduled++, task));
    }

    public void advanceMillis(long millis) {
        long end = nowNanos + TimeUnit.MILLISECONDS.toNanos(millis);
        while (!tasks.isEmpty() && tasks.element().dueNanos <= end) {
            Task task = tasks.remove();
            nowNanos = task.dueNanos;
            task.work.run();
        }
        nowNanos = end;
    }

    public boolean isIdle() {
        return tasks.isEmpty();
    }
}
