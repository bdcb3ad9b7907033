package io.rowtail.connect;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.source.TransactionContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/** Plays the worker's part for the real connector and its tasks: starts and polls them, and keeps their offsets. */
public final class TaskDriver implements AutoCloseable {
    final Map<Map<String, ?>, Map<String, Object>> offsets = new ConcurrentHashMap<>();
    /** The records after which a task asked for a Kafka transaction to be committed. */
    final Set<SourceRecord> commitPoints = new HashSet<>();

    volatile boolean kafkaIsDown;

    /** A task reads the offsets once for each round of opening or acknowledging, all on one thread. */
    private final AtomicInteger offsetReads = new AtomicInteger();

    private final Map<String, String> settings = new HashMap<>(Map.of("name", "test", "topic.prefix", "app"));
    private final List<SqliteSourceTask> tasks = new ArrayList<>();
    private final List<SourceRecord> unread = new ArrayList<>();

    /** Adds settings, each as {@code name=value}, for the next start. */
    public TaskDriver with(String... more) {
        settings.putAll(parse(more));
        return this;
    }

    public static Map<String, String> parse(String... settings) {
        Map<String, String> parsed = new HashMap<>();
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            parsed.put(parts[0], parts[1]);
        }
        return parsed;
    }

    /** Stops the tasks, if they run, and starts new ones. Records that were not stored are forgotten. */
    public TaskDriver start() {
        close();
        SqliteSourceConnector connector = new SqliteSourceConnector();
        connector.start(settings);
        for (Map<String, String> config :
                connector.taskConfigs(Integer.parseInt(settings.getOrDefault("tasks.max", "1")))) {
            SqliteSourceTask task = new SqliteSourceTask();
            task.initialize(new Context(config));
            tasks.add(task);
            task.start(config);
        }
        return this;
    }

    /** One poll of each task. */
    public List<SourceRecord> poll() {
        List<SourceRecord> records = new ArrayList<>();
        try {
            for (SqliteSourceTask task : tasks) {
                List<SourceRecord> batch = task.poll();
                records.addAll(batch == null ? List.of() : batch);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return records;
    }

    public List<SourceRecord> take(int count) {
        pollUntil(() -> unread.size() >= count);
        List<SourceRecord> taken = List.copyOf(unread.subList(0, count));
        unread.subList(0, count).clear();
        return taken;
    }

    /** Up to and including the first record that passes the test. */
    List<SourceRecord> takeThrough(Predicate<SourceRecord> last) {
        List<SourceRecord> taken = new ArrayList<>();
        do {
            taken.addAll(take(1));
        } while (!last.test(taken.get(taken.size() - 1)));
        return taken;
    }

    void pollUntil(BooleanSupplier done) {
        long deadline = System.nanoTime() + SECONDS.toNanos(30);
        while (!done.getAsBoolean()) {
            if (System.nanoTime() > deadline) {
                throw new AssertionError("Gave up waiting, with these records unread: " + Records.summaries(unread));
            }
            unread.addAll(poll());
        }
    }

    /** Polls until the task has finished this many more rounds of opening or acknowledging, as the next one shows. */
    void awaitOffsetRounds(int count, Runnable meanwhile) {
        int target = offsetReads.get() + count + 1;
        pollUntil(() -> {
            meanwhile.run();
            return offsetReads.get() >= target;
        });
    }

    /** What has been polled but not taken. */
    List<SourceRecord> unread() {
        return List.copyOf(unread);
    }

    /** Stores the records' offsets, as the worker does once Kafka has them. */
    public List<SourceRecord> store(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            if (record.sourcePartition() != null) {
                offsets.put(record.sourcePartition(), new HashMap<>(record.sourceOffset()));
            }
        }
        tasks.forEach(SqliteSourceTask::commit);
        return records;
    }

    /** An attribute of the first task's JMX bean. */
    public Object metric(String context, String attribute) {
        String task = settings.containsKey("database.glob") ? ",task=0" : "";
        String name = "debezium.sqlite:type=connector-metrics,context=%s,server=%s%s"
                .formatted(context, settings.get("topic.prefix"), task);
        try {
            return ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName(name), attribute);
        } catch (JMException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        tasks.forEach(SqliteSourceTask::stop);
        tasks.clear();
        unread.clear();
    }

    private final class Context implements SourceTaskContext, OffsetStorageReader, TransactionContext {
        private final Map<String, String> config;

        Context(Map<String, String> config) {
            this.config = config;
        }

        @Override
        public Map<String, String> configs() {
            return config;
        }

        @Override
        public OffsetStorageReader offsetStorageReader() {
            return this;
        }

        @Override
        public TransactionContext transactionContext() {
            return "connector".equals(config.get("transaction.boundary")) ? this : null;
        }

        @Override
        public <T> Map<String, Object> offset(Map<String, T> partition) {
            if (kafkaIsDown) {
                throw new ConnectException("Failed to fetch offsets.");
            }
            return offsets.get(partition);
        }

        @Override
        public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
            offsetReads.incrementAndGet();
            Map<Map<String, T>, Map<String, Object>> found = new HashMap<>();
            partitions.forEach(partition -> found.put(partition, offset(partition)));
            return found;
        }

        @Override
        public void commitTransaction(SourceRecord record) {
            commitPoints.add(record);
        }

        @Override
        public void commitTransaction() {
            throw new AssertionError("A commit for the batch would also apply to a part of it.");
        }

        @Override
        public void abortTransaction() {
            throw new AssertionError("An abort commits the offsets of the records that it drops.");
        }

        @Override
        public void abortTransaction(SourceRecord record) {
            abortTransaction();
        }

        @Override
        public PluginMetrics pluginMetrics() {
            throw new AssertionError("Workers before Kafka 4.1 lack this.");
        }
    }
}
