package io.rowtail.connect;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.diff.Row;
import io.rowtail.store.Position;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The changes of one database, as the task needs them. A source is opened with a listener, which it runs whenever
 * {@link #poll} has something to do. Only {@link #status} may be called while another method runs.
 */
interface EventSource extends AutoCloseable {
    /** Does not wait. Every event must be turned into at least one record, or it is never acknowledged. */
    List<Event> poll(int maxEvents) throws InterruptedException;

    /** Only with a position that Connect has stored. */
    void acknowledge(Position position);

    Status status();

    /** Some of a table's rows, from which to choose its columns' types. */
    List<Row> sample(String table, int limit);

    /** What {@link #putNotes} has stored, in this run or an earlier one. */
    Map<String, String> notes();

    void putNotes(Map<String, String> notes);

    /** In place of {@link #close} while Kafka is down: may go on collecting changes for the next task. */
    void closeLater(Duration limit);

    @Override
    void close();
}
