package io.rowtail.wal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that copies all logs in the JVM. It runs while there are any. Looking at a quiet log is a read of
 * shared memory, so it polls: all of them at each sweep, and those that moved lately at each tick. Waking up is what
 * costs, so while a few logs are all quiet it dozes behind a {@link Doorbell}.
 */
final class Copier {
    private static final long TICK_NANOS = 1_000_000;
    private static final long SWEEP_NANOS = 7_000_000;
    private static final long SWEEP_NANOS_PER_LOG = 40_000;
    private static final long SPARE_NANOS = 4_000_000;
    private static final long DOZE_NANOS = 50_000_000;
    private static final long QUIET_NANOS = 500_000_000;
    private static final int MAX_DOZING_LOGS = 64;

    private static final CopyOnWriteArrayList<Log> LOGS = new CopyOnWriteArrayList<>();
    private static @Nullable Thread thread;
    private static volatile boolean sweepRequested;
    private static long awakeSince;

    private final byte[] buffer = new byte[WalFile.BUFFER_BYTES];
    private final List<Log> urgent = new ArrayList<>();
    private List<Log> active = new ArrayList<>();

    private @Nullable Doorbell doorbell;
    private long stirredAt = System.nanoTime();

    private Copier() {}

    static synchronized void add(Log log) {
        LOGS.addIfAbsent(log);
        if (thread == null) {
            thread = new Thread(new Copier()::run, "rowtail-copier");
            thread.setDaemon(true);
            thread.start();
        }
        sweepNow();
    }

    static void remove(Log log) {
        LOGS.remove(log);
    }

    static synchronized void sweepNow() {
        sweepRequested = true;
        tickNow();
    }

    static synchronized void tickNow() {
        LockSupport.unpark(thread);
    }

    /** False once the thread has been busy for a few milliseconds, whether with a backlog, a fleet or a slow disk. */
    static boolean hasTimeToSpare() {
        return System.nanoTime() - awakeSince < SPARE_NANOS;
    }

    private static synchronized boolean retire() {
        thread = LOGS.isEmpty() ? null : thread;
        return thread == null;
    }

    private void run() {
        long nextSweep = System.nanoTime();
        awakeSince = nextSweep;
        while (!LOGS.isEmpty() || !retire()) {
            long now = System.nanoTime();
            boolean asked = sweepRequested;
            boolean sweep = asked || now - nextSweep >= 0;
            if (asked || !active.isEmpty()) {
                stir(now);
            }
            if (asked) {
                sweepRequested = false;
                nextSweep = now + TICK_NANOS; // The bell rings at a write, which is not yet a commit.
            } else if (sweep) {
                nextSweep = now + Math.max(SWEEP_NANOS, LOGS.size() * SWEEP_NANOS_PER_LOG);
            }
            try {
                tick(sweep ? LOGS : active, now);
                if (sweep && active.isEmpty() && mayDoze(now)) {
                    nextSweep = now + DOZE_NANOS;
                }
            } catch (OutOfMemoryError e) {
                // Perhaps another's doing, and passing. Ending would leave every pin held for good.
                urgent.clear();
            }
            if (urgent.isEmpty()) {
                LockSupport.parkNanos(active.isEmpty() ? nextSweep - System.nanoTime() : TICK_NANOS);
                awakeSince = System.nanoTime();
            }
        }
        stir(0);
    }

    private void stir(long now) {
        stirredAt = now;
        if (doorbell != null) {
            doorbell.cancel();
            doorbell = null;
        }
    }

    /** The bell listens for a while first, since a commit shows only some time after its last write. */
    private boolean mayDoze(long now) {
        if (doorbell == null && now - stirredAt > QUIET_NANOS && LOGS.size() <= MAX_DOZING_LOGS) {
            doorbell = new Doorbell(LOGS.stream().map(Log::directory).toList(), Copier::sweepNow);
        }
        return doorbell != null
                && doorbell.isListening()
                && now - stirredAt > 2 * QUIET_NANOS
                && LOGS.stream().noneMatch(Log::mayBeInTheWay);
    }

    private void tick(List<Log> logs, long start) {
        int crowd = LOGS.size();
        active = new ArrayList<>();
        urgent.clear();
        for (Log log : logs) {
            Log.Pace pace = log.poll(start, crowd, buffer);
            if (pace != Log.Pace.IDLE) {
                active.add(log);
            }
            if (pace == Log.Pace.URGENT) {
                urgent.add(log);
            }
        }
        for (long now = start; !urgent.isEmpty() && (now = System.nanoTime()) - start < TICK_NANOS; ) {
            for (int i = urgent.size() - 1; i >= 0; i--) {
                if (urgent.get(i).poll(now, crowd, buffer) != Log.Pace.URGENT) {
                    urgent.remove(i);
                }
            }
        }
    }
}
