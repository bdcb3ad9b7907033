package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rowtail.RowtailException;
import io.rowtail.store.Position;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.zip.CRC32;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The databases of one task; with database.path there is one. Those that have work queue up, and one with work left
 * after its turn goes to the back. So an idle database costs a poll nothing, and a busy one starves no other.
 */
final class Fleet {
    private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);
    /** How long the first record of a batch may wait for more databases' turns. */
    private static final long MAX_ROUND_NANOS = MILLISECONDS.toNanos(10);

    private final TaskScope scope;
    private final Map<String, Follower> followers = new ConcurrentHashMap<>();
    private final BlockingQueue<Follower> turns = new LinkedBlockingQueue<>();
    private final Set<Follower> queued = ConcurrentHashMap.newKeySet();
    /** How far the files that have gone were sent, which the stored offsets may not say yet when one comes back. */
    private final Map<String, Position> departed = new HashMap<>();

    private volatile @Nullable Throwable failure;
    private boolean closed;

    Fleet(TaskScope scope) {
        this.scope = scope;
    }

    Collection<Follower> followers() {
        return followers.values();
    }

    /** Follows this task's share of these databases from now on, and no others. */
    void update(List<Database> databases) {
        // Forgotten only once closed, so that a file that comes back cannot have two followers.
        for (Follower follower : List.copyOf(followers.values())) {
            if (follower.isLeaving() && follower.isClosed()) {
                follower.unacknowledged().ifPresent(position -> departed.put(follower.database.name(), position));
                followers.remove(follower.database.name());
            }
        }
        Set<String> present = new HashSet<>();
        for (Database database : databases) {
            present.add(database.name());
            if (!followers.containsKey(database.name()) && isOurs(database)) {
                add(database);
            }
        }
        for (Follower follower : followers.values()) {
            if (!present.contains(follower.database.name())) {
                if (!follower.isLeaving()) {
                    LOG.info(
                            "Releasing {}, which is gone. Its rows are not reported as deleted, and its store stays.",
                            follower.database.file());
                }
                follower.leave();
            }
        }
    }

    /** Gives the databases that have work a turn each, waiting for the first if need be. */
    Batch poll(long waitNanos) throws InterruptedException {
        Throwable cause = failure;
        if (cause != null) {
            throw new ConnectException(
                    cause instanceof RowtailException ? cause.getMessage() : cause.toString(), cause);
        }
        Batch batch = new Batch(scope.config().getInt(Settings.MAX_BATCH_SIZE));
        Follower next = turns.poll(waitNanos, NANOSECONDS);
        long start = System.nanoTime();
        while (next != null) {
            queued.remove(next);
            next.poll(batch);
            next = batch.room() > 0 && System.nanoTime() - start < MAX_ROUND_NANOS ? turns.poll() : null;
        }
        return batch;
    }

    /** Makes the next poll fail the task. The records that precede the failure still go out. */
    void fail(Throwable cause) {
        failure = cause;
    }

    synchronized void close() {
        closed = true;
        followers.values().forEach(Follower::close);
    }

    synchronized void closeInOutage(Duration limit) {
        closed = true;
        followers.values().forEach(follower -> follower.closeInOutage(limit));
    }

    private synchronized void add(Database database) {
        if (!closed) {
            Position sent = departed.remove(database.name());
            followers.put(database.name(), new Follower(database, sent, scope, this::wakeUp, this::fail));
        }
    }

    /** By name alone, so that tasks agree without talking, and files come and go without moving others. */
    private boolean isOurs(Database database) {
        CRC32 hash = new CRC32();
        hash.update(database.name().getBytes(UTF_8));
        return hash.getValue() % scope.config().taskCount() == scope.config().taskId();
    }

    private void wakeUp(Follower follower) {
        if (queued.add(follower)) {
            turns.add(follower);
        }
    }
}
