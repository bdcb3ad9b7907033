package io.rowtail.cli.command;

import io.rowtail.agent.SavedStores;
import io.rowtail.capture.engine.StoreNotes;
import io.rowtail.capture.stream.Lag;
import io.rowtail.cli.output.Terminal;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.store.Commit;
import io.rowtail.store.StoreRemoval;
import io.rowtail.store.StoreSummary;
import java.io.File;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A store as {@code status} and {@code prune} show it.
 *
 * @param name its path below the directory in which it was found
 */
record ListedStore(String name, StoreSummary store) {
    /** What reads it. A connector leaves no note, since its store has its name. */
    String owner() {
        return SavedStores.subscriptionOf(store)
                .orElseGet(() ->
                        StoreNotes.among(store.labels()).getOrDefault(StateDirectory.OWNER, name.split("/", -1)[0]));
    }

    /** Why it must not be removed. */
    Optional<String> obstacle() {
        return SavedStores.subscriptionOf(store)
                .map(subscription -> "it is an agent's, so drop its %s".formatted(subscription))
                .or(() -> StoreRemoval.obstacle(store));
    }

    /** When the last delivered commit was first seen. */
    Optional<Instant> deliveredUntil() {
        return Optional.ofNullable(store.delivered()).map(commit -> Instant.ofEpochMilli(commit.seenAtMillis()));
    }

    /** The age of the oldest commit that is owed. Of commits that nobody recorded, only a bound is known. */
    long lagMillis() {
        Commit since = store.oldestOwed();
        Commit delivered = store.delivered();
        if (since == null && delivered != null && !store.inUse() && lastWriteMillis() > delivered.seenAtMillis()) {
            since = delivered;
        }
        return since == null ? 0 : new Lag(since.seenAtMillis()).millisAt(System.currentTimeMillis());
    }

    private long lastWriteMillis() {
        File log = new File(store.database() + "-wal");
        return Math.max(store.database().toFile().lastModified(), log.length() > 0 ? log.lastModified() : 0);
    }

    /** A heading, and a line for each store. */
    static List<String> table(List<ListedStore> stores) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("STORE", "IN USE", "SIZE", "LAG", "DELIVERED UNTIL", "ACCOUNT", "OWNER"));
        for (ListedStore listed : stores) {
            rows.add(List.of(
                    listed.name,
                    listed.store.inUse() ? "yes" : "no",
                    Terminal.size(listed.store.bytes()),
                    duration(listed.lagMillis()),
                    listed.deliveredUntil()
                            .map(time -> time.truncatedTo(ChronoUnit.SECONDS).toString())
                            .orElse("nothing yet"),
                    listed.store.account(),
                    listed.owner()));
        }
        return Terminal.columns(rows);
    }

    private static String duration(long millis) {
        long seconds = millis / 1000;
        if (seconds < 120) {
            return seconds + " s";
        }
        long hours = seconds / 3600;
        return hours < 2 ? seconds / 60 + " min" : hours < 48 ? hours + " h" : hours / 24 + " days";
    }
}
