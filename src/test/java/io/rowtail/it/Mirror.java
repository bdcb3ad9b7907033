package io.rowtail.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import io.rowtail.rig.Message;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Replays the events of a {@link Load}. It fails on a before image that is not the row it holds, which is how a lost
 * event shows, and on a repeat that differs from the original.
 */
final class Mirror implements AutoCloseable {
    private final Load load;
    private final Topics topic;
    private final Map<String, Replica> replicas = new HashMap<>();
    private final Map<List<Object>, List<JsonNode>> seen = new HashMap<>();
    private final Set<JsonNode> awaitingTombstone = new HashSet<>();
    private final Set<String> snapshotMarks = new HashSet<>();
    private int repeats;
    private int mergedCommits;
    private int splitTransactions;

    private static final class Replica {
        final Map<Long, JsonNode> rows = new TreeMap<>();
        long version;
        long transaction = -1;
        long kafkaOffset;
    }

    Mirror(Load load, String prefix) throws IOException {
        this.load = load;
        this.topic = Rig.shared().broker().topics(prefix + "\\.items");
    }

    /** Reads until every database has sent a row. */
    void awaitFirstRows() {
        readUntil(replica -> !replica.rows.isEmpty());
    }

    /** Reads all that has reached Kafka, and gives the {@code source.snapshot} values among the events so far. */
    Set<String> snapshotMarks() {
        topic.takeRest().forEach(this::apply);
        return snapshotMarks;
    }

    /** Reads until every database has sent a commit made after this call. */
    void awaitFreshCommits() {
        long now = load.version();
        readUntil(replica -> replica.version > now);
    }

    /** Reads to the end of a finished load, and compares the result with its databases. */
    void assertComplete() throws SQLException {
        readUntil(replica -> replica.rows.containsKey(Load.LAST_ID));
        assertThat(awaitingTombstone).as("deletes without a tombstone").isEmpty();
        for (AppDatabase database : load.databases()) {
            List<List<String>> rows = replica(database).rows.values().stream()
                    .map(row -> List.of(
                            row.path("id").asText(),
                            row.path("version").asText(),
                            row.path("note").asText()))
                    .toList();
            assertThat(rows).isEqualTo(AppDatabase.rows(database.connection(), "SELECT * FROM items ORDER BY id"));
        }
    }

    int repeats() {
        return repeats;
    }

    /** How often a lone database's version has not followed on from the one before, as in a catch-up. */
    int mergedCommits() {
        return mergedCommits;
    }

    /** How often a Kafka transaction ended inside a SQLite one. Its marker takes an offset, and so leaves a gap. */
    int splitTransactions() {
        return splitTransactions;
    }

    @Override
    public void close() {
        topic.close();
    }

    /** On a starved host the load would leave the pipeline no time to catch up, so a long wait slows it down. */
    private void readUntil(Predicate<Replica> done) {
        Instant deadline = Instant.now().plus(Rig.PATIENCE);
        long longWait = load.version() + 500;
        while (!load.databases().stream().map(this::replica).allMatch(done)) {
            assertThat(Instant.now())
                    .as("the wait for every database, at version " + load.version())
                    .isBefore(deadline);
            load.setSlow(load.version() > longWait);
            topic.poll().forEach(this::apply);
        }
        load.setSlow(false);
    }

    private void apply(Message message) {
        Replica replica = replica(message.key().path("_db").asText());
        boolean followsGap = message.offset() != replica.kafkaOffset + 1;
        replica.kafkaOffset = message.offset();
        if (message.isTombstone()) {
            repeats += awaitingTombstone.remove(message.key()) ? 0 : 1;
            splitTransactions += followsGap ? 1 : 0;
            return;
        }
        snapshotMarks.add(message.source().required("snapshot").asText());
        long transaction = message.source().required("txId").asLong();
        if (followsGap && transaction == replica.transaction && !message.op().equals("r")) {
            splitTransactions++;
        }
        replica.transaction = transaction;
        if (isNew(message, transaction)) {
            change(replica, message);
        }
    }

    private boolean isNew(Message message, long transaction) {
        List<JsonNode> content = List.of(message.before(), message.after(), message.source());
        List<JsonNode> original = seen.putIfAbsent(List.of(transaction, message.key()), content);
        if (original != null) {
            assertThat(content).as("a repeated event").isEqualTo(original);
            repeats++;
        }
        return original == null;
    }

    private void change(Replica replica, Message message) {
        long id = message.key().required("id").asLong();
        assertThat((Object) message.before())
                .as("the before image of %s", message)
                .isEqualTo(replica.rows.getOrDefault(id, NullNode.getInstance()));
        if (message.op().equals("d")) {
            replica.rows.remove(id);
            awaitingTombstone.add(message.key());
        } else {
            replica.rows.put(id, message.after());
            long step = message.after().required("version").asLong() - replica.version;
            mergedCommits += message.op().equals("r") || step == 0 || step == 1 ? 0 : 1;
            replica.version = Math.max(
                    replica.version, message.after().required("version").asLong());
        }
    }

    /** Only a fleet's records name their database. */
    private Replica replica(AppDatabase database) {
        return replica(
                load.databases().size() == 1
                        ? ""
                        : database.path().getFileName().toString());
    }

    private Replica replica(String name) {
        return replicas.computeIfAbsent(name, absent -> new Replica());
    }
}
