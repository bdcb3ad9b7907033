/**
 * A {@code RunningTask} has a {@code Fleet} with one {@code DatabaseRunner} for each database, which polls a
 * {@code ChangeStream} and has a {@code RecordBuilder} turn its events into records. Internal.
 */
@NullMarked
package io.rowtail.connect.task;

import org.jspecify.annotations.NullMarked;
