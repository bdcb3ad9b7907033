package io.rowtail.connect.task;

import io.rowtail.connect.record.ChangeRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;

/** The records of one poll, which may come from many databases. */
final class Batch {
    private static final long MAX_BYTES = 8 << 20;

    final List<SourceRecord> records = new ArrayList<>();
    private final int maxRecords;
    private long bytes;

    Batch(int maxRecords) {
        this.maxRecords = maxRecords;
    }

    void add(List<ChangeRecord> more) {
        for (ChangeRecord record : more) {
            records.add(record);
            bytes += record.bytes;
        }
    }

    /** How many more events to read. */
    int room() {
        return bytes >= MAX_BYTES ? 0 : Math.max(0, maxRecords - records.size());
    }
}
