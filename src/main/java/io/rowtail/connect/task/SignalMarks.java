package io.rowtail.connect.task;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * How far the signal topic has been read, as notes of a stream: for each partition, an offset and the latest time stamp.
 * The time stamp tells a new signal in a topic that has been replaced, whose offsets start over.
 */
final class SignalMarks {
    private static final String PREFIX = "signal.";

    private final Map<String, String> notes = new HashMap<>();

    /** Passes over notes of other kinds. */
    SignalMarks(Map<String, String> all) {
        notes.putAll(all);
        notes.keySet().removeIf(key -> !key.startsWith(PREFIX));
    }

    /** Moves past the record, unless that lies behind already. Returns whether it has moved. */
    boolean pass(ConsumerRecord<?, ?> record) {
        String key = PREFIX + record.partition();
        String[] mark = notes.getOrDefault(key, "-1 -1").split(" ", -1);
        long latest = Long.parseLong(mark[1]);
        boolean isNew = record.offset() > Long.parseLong(mark[0]) || record.timestamp() > latest;
        if (isNew) {
            notes.put(key, record.offset() + " " + Math.max(latest, record.timestamp()));
        }
        return isNew;
    }

    Map<String, String> notes() {
        return Map.copyOf(notes);
    }
}
