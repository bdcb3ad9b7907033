package io.rowtail.connect.metrics;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.diff.RowChange;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs how a database's first copy, catch-up or snapshot is getting on. Written under its runner's lock. */
public final class ProgressLog {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressLog.class);
    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final String database;
    private long reportedAtNanos = System.nanoTime();
    private volatile boolean inSnapshot;
    private volatile long snapshotBeganNanos;
    private volatile long snapshotTookNanos;
    private String table = "";
    private long rows;

    public ProgressLog(String database) {
        this.database = database;
    }

    /** Notes an event, which may yet fail to be sent. Returns whether it is a snapshot's. */
    public boolean reach(Event event) {
        if (event.transaction().kind() != Transaction.Kind.SNAPSHOT) {
            return false;
        }
        if (!inSnapshot) {
            LOG.info("Snapshot of {} started", database);
            rows = 0;
            snapshotBeganNanos = System.nanoTime();
            inSnapshot = true;
        }
        return true;
    }

    public void count(Event event) {
        if (!reach(event)) {
            return;
        }
        table = event.change().table().name();
        rows += event.change() instanceof RowChange ? 1 : 0;
        if (event.last()) {
            snapshotTookNanos = System.nanoTime() - snapshotBeganNanos;
            inSnapshot = false;
            LOG.info("Snapshot of {} finished: {} rows", database, rows);
        }
    }

    boolean isInSnapshot() {
        return inSnapshot;
    }

    /** Of the unfinished snapshot so far, or else of the latest. */
    long snapshotSeconds() {
        return TimeUnit.NANOSECONDS.toSeconds(inSnapshot ? System.nanoTime() - snapshotBeganNanos : snapshotTookNanos);
    }

    public void report(ChangeStream stream) {
        if (System.nanoTime() - reportedAtNanos < INTERVAL_NANOS) {
            return;
        }
        reportedAtNanos = System.nanoTime();
        Status status = stream.status();
        if (status.state() == Status.State.COPYING || status.state() == Status.State.CATCHING_UP) {
            String work = status.state() == Status.State.COPYING ? "First copy" : "Catch-up";
            LOG.info(
                    "{} of {}: {} of {} MiB",
                    work,
                    database,
                    status.scannedBytes() >> 20,
                    status.databaseBytes() >> 20);
        } else if (inSnapshot) {
            LOG.info(
                    "Snapshot of {}: {} rows, at table {}, {} tables left",
                    database,
                    rows,
                    table,
                    status.snapshotTablesLeft());
        }
    }
}
