package io.rowtail.connect;

import static java.util.stream.Collectors.toMap;

import io.rowtail.capture.Status;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A task's JMX beans, under Debezium's names. Their values are sums over the task's databases. */
final class Metrics {
    private static final Logger LOG = LoggerFactory.getLogger(Metrics.class);
    /** A task's replacement can start before it has stopped, and must not then lose its beans to that stop. */
    private static final Map<String, Metrics> OWNERS = new HashMap<>();

    private final Fleet fleet;
    private final Counters counters;
    private final Map<String, Object> beans;

    Metrics(Fleet fleet, TaskScope scope) {
        this.fleet = fleet;
        counters = scope.counters();
        ConnectorConfig config = scope.config();
        String name = "debezium.sqlite:type=connector-metrics,context=%s,server=" + config.topicPrefix()
                + (config.isFleet() ? ",task=" + config.taskId() : "");
        beans = Map.of(name.formatted("streaming"), new Streaming(), name.formatted("snapshot"), new Snapshot());
    }

    void register() {
        synchronized (OWNERS) {
            beans.forEach((name, bean) -> {
                OWNERS.put(name, this);
                publish(name, true);
            });
        }
    }

    void unregister() {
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

    private Stream<Status> statuses() {
        return fleet.followers().stream().flatMap(follower -> follower.status().stream());
    }

    private String[] capturedTables() {
        return statuses()
                .flatMap(status -> status.tables().stream())
                .distinct()
                .sorted()
                .toArray(String[]::new);
    }

    private static boolean isAttached(Follower follower) {
        return follower.status()
                .filter(status -> status.state() != Status.State.WAITING)
                .isPresent();
    }

    private final class Streaming implements StreamingMetrics {
        @Override
        public boolean isConnected() {
            return fleet.followers().stream().allMatch(Metrics::isAttached);
        }

        @Override
        public long getMilliSecondsBehindSource() {
            return counters.behindMillis;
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
        public long getNumberOfCommittedTransactions() {
            return counters.transactions.sum();
        }

        @Override
        public String[] getCapturedTables() {
            return capturedTables();
        }

        @Override
        public long getJournalBytes() {
            return statuses().mapToLong(Status::journalBytes).sum();
        }

        @Override
        public long getWalBytes() {
            return statuses().mapToLong(Status::walBytes).sum();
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
        public long getNumberOfDatabases() {
            return fleet.followers().size();
        }

        @Override
        public long getNumberOfFailedDatabases() {
            return fleet.followers().stream()
                    .filter(follower ->
                            follower.isFailing() || (follower.status().isPresent() && !isAttached(follower)))
                    .count();
        }
    }

    private final class Snapshot implements SnapshotMetrics {
        @Override
        public boolean isSnapshotRunning() {
            return statuses().anyMatch(Status::snapshotPending);
        }

        @Override
        public boolean isSnapshotCompleted() {
            return fleet.followers().stream()
                    .allMatch(follower -> follower.status()
                            .map(status -> !status.snapshotPending())
                            .orElseGet(follower::isClosed));
        }

        @Override
        public int getRemainingTableCount() {
            return statuses().mapToInt(Status::snapshotTablesLeft).sum();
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
