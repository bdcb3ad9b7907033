package io.rowtail.connect.metrics;

import java.util.Map;
import javax.management.MXBean;

/** The attributes of {@code context=streaming}, which docs/monitoring.md describes. JMX needs this to be public. */
@MXBean
public interface StreamingMetrics {
    boolean isConnected();

    long getMilliSecondsBehindSource();

    long getMilliSecondsSinceLastEvent();

    long getTotalNumberOfEventsSeen();

    long getTotalNumberOfCreateEventsSeen();

    long getTotalNumberOfUpdateEventsSeen();

    long getTotalNumberOfDeleteEventsSeen();

    long getNumberOfEventsFiltered();

    long getNumberOfErroneousEvents();

    long getNumberOfCommittedTransactions();

    String[] getCapturedTables();

    int getNumberOfWithheldColumns();

    Map<String, String> getWithheldColumns();

    long getJournalBytes();

    long getWalBytes();

    long getNumberOfCatchUps();

    long getNumberOfMisfitValues();

    long getNumberOfAdjustedValues();

    Map<String, DatabaseMetrics> getDatabases();

    long getNumberOfDatabases();

    long getNumberOfFailedDatabases();
}
