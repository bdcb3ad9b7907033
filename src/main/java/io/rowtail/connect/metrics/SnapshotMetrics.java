package io.rowtail.connect.metrics;

import java.util.Map;
import javax.management.MXBean;

/** The attributes of {@code context=snapshot}, which docs/monitoring.md describes. JMX needs this to be public. */
@MXBean
public interface SnapshotMetrics {
    boolean isSnapshotRunning();

    boolean isSnapshotCompleted();

    boolean isSnapshotAborted();

    long getSnapshotDurationInSeconds();

    int getTotalTableCount();

    int getRemainingTableCount();

    Map<String, Long> getRowsScanned();

    long getTotalNumberOfEventsSeen();

    long getNumberOfEventsFiltered();

    long getNumberOfErroneousEvents();

    String[] getCapturedTables();
}
