package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Status;
import io.rowtail.capture.decoding.Spellings;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.store.Commit;
import io.rowtail.store.StoreSummary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Looks at what the connector keeps of one database, in its store or its subscription. It changes neither. */
record ConnectorState(ConnectorConfig config, NamedDatabase database) {
    /** A recording that is level looks at its database at least this often. */
    private static final long RECORDING_DELAY_MILLIS = 1000;

    /**
     * @param isSnapshotting whether rows are owed that no commit stands for yet
     * @param deliveredUntil every commit before this time has been delivered, by the clock of the database's host
     */
    private record Look(boolean isSnapshotting, long deliveredUntil, String place) {}

    /** Throws if there is none, as the contract is not the connector's then either. */
    StoreSummary store() {
        Path store = config.local().store(database);
        if (!Files.isDirectory(store)) {
            throw notBegun("its store " + store);
        }
        return StoreSummary.read(store).get(0);
    }

    private Messages.SubscriptionStatus subscription() {
        return config.agent()
                .client()
                .subscription(config.connectorName(), database.file().toString())
                .orElseThrow(() -> notBegun("its subscription"));
    }

    Spellings spellings() {
        if (!config.usesAgent()) {
            return new Spellings(store().labels().get(Spellings.NOTE));
        }
        return new Spellings(config.agent()
                .client()
                .spellings(config.connectorName(), subscription().database()));
    }

    private RowtailException notBegun(String what) {
        return new RowtailException(
                "Connector %s has not begun to send %s, as %s is not there. Start it, or check the name in its JSON."
                        .formatted(config.connectorName(), database.name(), what));
    }

    /** Says, whenever it is asked, whether the connector has delivered all that it owed when its snapshots were over. */
    Supplier<Transit.Leg> delivery(LongSupplier hostClock) {
        long[] due = {Long.MAX_VALUE};
        return () -> {
            Look look = config.usesAgent() ? lookAtAgent() : lookAtStore();
            due[0] = look.isSnapshotting ? Long.MAX_VALUE : Math.min(due[0], hostClock.getAsLong());
            return new Transit.Leg(look.deliveredUntil > due[0], look.place);
        };
    }

    private Look lookAtAgent() {
        Messages.SubscriptionStatus status = subscription();
        String until = status.deliveredUntil();
        Status recording = status.recording();
        return new Look(
                recording == null || recording.snapshotPending(),
                until == null ? 0 : Instant.parse(until).toEpochMilli(),
                String.valueOf(status.acknowledged()));
    }

    /** A store that owes nothing says nothing of later commits, unless it is level. */
    private Look lookAtStore() {
        long now = System.currentTimeMillis();
        StoreSummary store = store();
        Commit delivered = store.delivered();
        long until =
                store.isLevel() && store.oldestOwed() == null ? now : delivered == null ? 0 : delivered.seenAtMillis();
        return new Look(
                delivered == null || store.labels().containsKey(SnapshotSignal.QUEUE_LABEL),
                until - RECORDING_DELAY_MILLIS,
                String.valueOf(delivered));
    }
}
