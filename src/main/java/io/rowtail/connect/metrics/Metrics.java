package io.rowtail.connect.metrics;

import static java.util.stream.Collectors.toMap;

import io.rowtail.capture.Status;
import io.rowtail.capture.stream.Lag;
import io.rowtail.connect.config.ConnectorConfig;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's JMX beans, under Debezium's names. Their values are sums over the task's databases. */
public final class Metrics {
    private static final Logger LOG = LoggerFactory.getLogger(Metrics.class);
    /** A task's replacement can start before it has stopped, and must not then lose its beans to that stop. */
    private static final Map<String, Metrics> OWNERS = new HashMap<>();

    private final Supplier<Stream<DatabaseState>> databases;
    private final BooleanSupplier areListed;
    private final Counters counters;
    private final Supplier<Lag> sentLag;
    private final Map<String, Object> beans = new HashMap<>();

    /**
     * @param areListed whether it is known which databases there are
     * @param sentLag of the commits that have a record on its way to Kafka
     */
    public Metrics(
            Supplier<Stream<DatabaseState>> databases,
            BooleanSupplier areListed,
            Counters counters,
            Supplier<Lag> sentLag,
            ConnectorConfig config) {
        this.databases = databases;
        this.areListed = areListed;
        this.counters = counters;
        this.sentLag = sentLag;
        String name = "debezium.sqlite:type=%s,context=%s,server=" + config.topicPrefix()
                + (config.isFleet() ? ",task=" + config.taskId() : "");
        beans.put(name.formatted("connector-metrics", "streaming"), new Streaming());
        beans.put(name.formatted("connector-metrics", "snapshot"), new Snapshot());
        if (config.signals().notifies("jmx")) {
            beans.put(name.formatted("management", "notifications"), counters.notifications);
        }
    }

    public void register() {
        synchronized (OWNERS) {
            beans.forEach((name, bean) -> {
                OWNERS.put(name, this);
                publish(name, true);
            });
        }
    }

    public void unregister() {
        synchronized (OWNERS) {
            beans.keySet().stream().filter(name -> OWNERS.remove(name, this)).forEach(name -> publish(name, false));
        }
    }

    private void publish(String name, boolean present) {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        try {
            ObjectName objectName = new ObjectName(name);
            if (server.isRegistered(objectName)) {
                server.unregisterMBean(objectName);
            }
            if (present) {
                server.registerMBean(beans.get(name), objectName);
            }
        } catch (JMException e) {
            LOG.warn("Could not update the JMX bean {}", name, e);
        }
    }

    private Stream<DatabaseState> present() {
        return databases.get().filter(database -> !database.database().isRemoved());
    }

    private Stream<Status> streams() {
        return databases.get().flatMap(database -> database.stream().stream());
    }

    private Stream<Status> recordings() {
        return databases.get().flatMap(database -> database.recording().stream());
    }

    private String[] capturedTables() {
        return streams()
                .flatMap(stream -> stream.tables().stream())
                .distinct()
                .sorted()
                .toArray(String[]::new);
    }

    private final class Streaming implements StreamingMetrics {
        @Override
        public boolean isConnected() {
            return areListed.getAsBoolean()
                    && present().allMatch(database -> database.stream().isPresent() && !database.isWaiting());
        }

        @Override
        public long getMilliSecondsBehindSource() {
            return databases
                    .get()
                    .map(DatabaseState::lag)
                    .reduce(sentLag.get(), Lag::max)
                    .millisAt(System.currentTimeMillis());
        }

        @Override
        public long getMilliSecondsSinceLastEvent() {
            long last = counters.lastEventAtMillis;
            return last < 0 ? -1 : System.currentTimeMillis() - last;
        }

        @Override
        public long getTotalNumberOfEventsSeen() {
            return counters.creates.sum() + counters.updates.sum() + counters.deletes.sum();
        }

        @Override
        public long getTotalNumberOfCreateEventsSeen() {
            return counters.creates.sum();
        }

        @Override
        public long getTotalNumberOfUpdateEventsSeen() {
            return counters.updates.sum();
        }

        @Override
        public long getTotalNumberOfDeleteEventsSeen() {
            return counters.deletes.sum();
        }

        @Override
        public long getNumberOfEventsFiltered() {
            return streams().mapToLong(Status::skippedChanges).sum();
        }

        @Override
        public long getNumberOfErroneousEvents() {
            return counters.erroneous.sum();
        }

        @Override
        public long getNumberOfCommittedTransactions() {
            return counters.transactions.sum();
        }

        @Override
        public String[] getCapturedTables() {
            return capturedTables();
        }

        @Override
        public int getNumberOfWithheldColumns() {
            return getWithheldColumns().size();
        }

        @Override
        public Map<String, String> getWithheldColumns() {
            Map<String, String> all = new HashMap<>();
            streams().forEach(stream -> all.putAll(stream.withheld()));
            return all;
        }

        @Override
        public long getJournalBytes() {
            return recordings().mapToLong(Status::journalBytes).sum();
        }

        @Override
        public long getWalBytes() {
            return recordings().mapToLong(Status::walBytes).sum();
        }

        @Override
        public long getNumberOfCatchUps() {
            return counters.catchUps.sum();
        }

        @Override
        public long getNumberOfMisfitValues() {
            return counters.misfits.sum();
        }

        @Override
        public long getNumberOfAdjustedValues() {
            return counters.adjusted.sum();
        }

        @Override
        public Map<String, DatabaseMetrics> getDatabases() {
            return databases
                    .get()
                    .collect(toMap(database -> database.database().name(), DatabaseState::row, (old, now) -> now));
        }

        @Override
        public long getNumberOfDatabases() {
            return databases.get().count();
        }

        @Override
        public long getNumberOfFailedDatabases() {
            return databases
                    .get()
                    .filter(database -> database.isFailing() || database.isWaiting())
                    .count();
        }
    }

    private final class Snapshot implements SnapshotMetrics {
        @Override
        public boolean isSnapshotRunning() {
            return streams().anyMatch(Status::snapshotPending);
        }

        @Override
        public boolean isSnapshotCompleted() {
            return areListed.getAsBoolean()
                    && present()
                            .allMatch(database -> database.stream()
                                    .map(stream -> !stream.snapshotPending())
                                    .orElseGet(database::isClosed));
        }

        @Override
        public boolean isSnapshotAborted() {
            return databases
                    .get()
                    .anyMatch(database ->
                            database.isFailing() && database.progress().isInSnapshot());
        }

        @Override
        public long getSnapshotDurationInSeconds() {
            return databases
                    .get()
                    .mapToLong(database -> database.progress().snapshotSeconds())
                    .max()
                    .orElse(0);
        }

        @Override
        public int getTotalTableCount() {
            return streams().mapToInt(stream -> stream.tables().size()).sum();
        }

        @Override
        public long getNumberOfEventsFiltered() {
            return 0; // skipped.operations does not apply to a snapshot, but Debezium's dashboards ask both beans.
        }

        @Override
        public long getNumberOfErroneousEvents() {
            return counters.erroneousInSnapshots.sum();
        }

        @Override
        public int getRemainingTableCount() {
            return streams().mapToInt(Status::snapshotTablesLeft).sum();
        }

        @Override
        public Map<String, Long> getRowsScanned() {
            return counters.snapshotRows.entrySet().stream()
                    .collect(toMap(Map.Entry::getKey, table -> table.getValue().sum()));
        }

        @Override
        public long getTotalNumberOfEventsSeen() {
            return counters.snapshotRows.values().stream()
                    .mapToLong(LongAdder::sum)
                    .sum();
        }

        @Override
        public String[] getCapturedTables() {
            return capturedTables();
        }
    }
}
