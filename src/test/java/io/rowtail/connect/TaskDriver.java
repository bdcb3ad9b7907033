package io.rowtail.connect;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rowtail.agent.TestAgent;
import io.rowtail.connect.task.KeptRecordingsTest;
import io.rowtail.connect.task.TaskPace;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.source.TransactionContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/** Plays the worker's part for the real connector and its tasks: starts and polls them, and keeps their offsets. */
public final class TaskDriver implements AutoCloseable {
    /** So that no test spends its time waiting for a task's next chore. The integration tests have the usual pace. */
    private static final TaskPace BRISK =
            new TaskPace(Duration.ofMillis(10), Duration.ofMillis(20), Duration.ofMillis(50), Duration.ofMillis(100));

    final Map<Map<String, ?>, Map<String, Object>> offsets = new ConcurrentHashMap<>();
    /** The records after which a task asked for a Kafka transaction to be committed. */
    final Set<SourceRecord> commitPoints = new HashSet<>();

    volatile boolean kafkaIsDown;

    /** Which records the transforms drop. They are never returned. */
    Predicate<SourceRecord> drops = record -> false;

    /** Whether each poll's records and offsets are committed at once, in a Kafka transaction. */
    boolean exactlyOnce;

    int dropped;

    TestAgent agent;
    private Path agentState;

    /** A task reads the offsets once for each round of opening or acknowledging, all on one thread. */
    private final AtomicInteger offsetReads = new AtomicInteger();

    private final Map<String, String> settings = new HashMap<>(Map.of("name", "test", "topic.prefix", "app"));
    private final List<SqliteSourceTask> tasks = new ArrayList<>();
    private final List<SourceRecord> unread = new ArrayList<>();
    private SqliteSourceConnector connector = new SqliteSourceConnector();

    private TaskPace pace = BRISK;

    /** For a benchmark, which has to measure what users get. */
    public TaskDriver atUsualPace() {
        pace = TaskPace.USUAL;
        return this;
    }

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
        stop();
        serve();
        connector = new SqliteSourceConnector();
        connector.start(settings);
        for (Map<String, String> config :
                connector.taskConfigs(Integer.parseInt(settings.getOrDefault("tasks.max", "1")))) {
            SqliteSourceTask task = new SqliteSourceTask(pace);
            task.initialize(new Context(config));
            tasks.add(task);
            task.start(config);
        }
        return this;
    }

    /** From now on, starts an agent with this state directory for the databases of the settings. */
    TaskDriver throughAgent(Path state) {
        agentState = state;
        return this;
    }

    private void serve() {
        assumeFalse(agentState != null && "three-phase".equals(settings.get("capture.mode")), "is always local");
        if (agentState != null && agent == null) {
            agent = settings.containsKey("database.glob")
                    ? TestAgent.forGlob(agentState, settings.get("database.glob"))
                    : TestAgent.of(agentState, Path.of(settings.get("database.path")));
            with("database.url=" + agent.start().url(), "database.token=" + TestAgent.TOKEN);
        }
    }

    /** One poll of each task. */
    public List<SourceRecord> poll() {
        List<SourceRecord> records = new ArrayList<>();
        try {
            for (SqliteSourceTask task : tasks) {
                List<SourceRecord> batch = task.poll();
                records.addAll(dispatch(task, batch == null ? List.of() : batch));
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return records;
    }

    /** Under exactly-once the worker reports nothing of a batch that has opened no Kafka transaction. */
    private List<SourceRecord> dispatch(SqliteSourceTask task, List<SourceRecord> batch) {
        List<SourceRecord> sent = batch.stream().filter(drops.negate()).toList();
        dropped += batch.size() - sent.size();
        if (!exactlyOnce || !sent.isEmpty()) {
            batch.stream().filter(drops).forEach(record -> task.commitRecord(record, null));
        }
        if (exactlyOnce && (!batch.isEmpty() || !"connector".equals(settings.get("transaction.boundary")))) {
            write(sent);
            task.commit();
        }
        return sent;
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
        write(records);
        CompletableFuture.runAsync(() -> tasks.forEach(SqliteSourceTask::commit))
                .join();
        return records;
    }

    private void write(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            offsets.put(record.sourcePartition(), new HashMap<>(record.sourceOffset()));
            RecordMetadata metadata = new RecordMetadata(new TopicPartition(record.topic(), 0), 0, 0, 0, 0, 0);
            tasks.stream().findAny().ifPresent(task -> task.commitRecord(record, metadata));
        }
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

    /** Resets the offsets as the worker does, through a connector that it does not start. */
    void resetOffsets() {
        Map<Map<String, ?>, Map<String, ?>> nulls = new HashMap<>();
        offsets.keySet().forEach(partition -> nulls.put(partition, null));
        new SqliteSourceConnector().alterOffsets(settings, nulls);
        offsets.clear();
    }

    Config validate() {
        serve();
        return new SqliteSourceConnector().validate(settings);
    }

    /** Ends the worker, which lets go of the databases. */
    @Override
    public void close() {
        stop();
        KeptRecordingsTest.releaseAll();
        if (agent != null) {
            agent.close();
            agent = null;
        }
    }

    /** Stops the connector and its tasks, in a worker that goes on. */
    void stop() {
        connector.stop();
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
