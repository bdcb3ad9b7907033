package io.rowtail.connect.metrics;

/** One row of the attribute {@code Databases}. JMX needs this to be public. */
public record DatabaseMetrics(String state, String problem, long milliSecondsBehindSource, long journalBytes) {}
