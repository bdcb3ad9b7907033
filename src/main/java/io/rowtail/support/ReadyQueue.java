package io.rowtail.support;

import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Those that have work, each once, in the order in which they said so. Any thread adds, and one takes. */
public final class ReadyQueue<T> {
    private final BlockingQueue<T> turns = new LinkedBlockingQueue<>();
    private final Set<T> queued = ConcurrentHashMap.newKeySet();

    public void add(T ready) {
        if (queued.add(ready)) {
            turns.add(ready);
        }
    }

    /** Null if none is ready in time. One that has work left after its turn adds itself again, at the back. */
    public @Nullable T poll(long waitNanos) throws InterruptedException {
        T next = turns.poll(waitNanos, TimeUnit.NANOSECONDS);
        if (next != null) {
            queued.remove(next);
        }
        return next;
    }

    public boolean isEmpty() {
        return turns.isEmpty();
    }
}
