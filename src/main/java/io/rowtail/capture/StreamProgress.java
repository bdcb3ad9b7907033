package io.rowtail.capture;

import java.util.List;

/**
 * How far a {@link ChangeStream} has been polled.
 *
 * @param tables the captured tables
 * @param snapshotPending whether snapshot events may still be to come
 * @param snapshotTablesLeft how many tables the running snapshot has not finished
 */
public record StreamProgress(List<String> tables, boolean snapshotPending, int snapshotTablesLeft) {}
