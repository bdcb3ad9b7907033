package io.rowtail.connect;

import static java.util.Objects.requireNonNull;

import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Validation;
import io.rowtail.connect.record.ChangeRecord;
import io.rowtail.connect.record.Metadata;
import io.rowtail.connect.task.RunningTask;
import io.rowtail.connect.task.TaskPace;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.source.TransactionContext;
import org.jspecify.annotations.Nullable;

/** Follows one database, or this task's share of a fleet. */
public final class SqliteSourceTask extends SourceTask {
    private final TaskPace pace;
    private volatile @Nullable RunningTask running;

    public SqliteSourceTask() {
        this(TaskPace.USUAL);
    }

    SqliteSourceTask(TaskPace pace) {
        this.pace = pace;
    }

    @Override
    public String version() {
        return Metadata.VERSION;
    }

    @Override
    public void start(Map<String, String> properties) {
        ConnectorConfig config = new Validation(properties).orThrow();
        running = new RunningTask(config, context.offsetStorageReader(), context.transactionContext() != null, pace);
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        List<SourceRecord> records = requireNonNull(running).poll();
        if (records.isEmpty()) {
            return null;
        }
        TransactionContext transactions = context.transactionContext();
        if (transactions != null) {
            // Tied to the record: a commit for the batch would also happen if the task stopped halfway through it.
            transactions.commitTransaction(records.get(records.size() - 1));
        }
        return records;
    }

    @Override
    public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
        if (record instanceof ChangeRecord change) {
            change.confirm(metadata != null);
        }
    }

    @Override
    public void commit() {
        Optional.ofNullable(running).ifPresent(RunningTask::offsetsCommitted);
    }

    @Override
    public void stop() {
        Optional.ofNullable(running).ifPresent(RunningTask::stop);
    }
}
