package io.rowtail.threephase.stream;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.threephase.table.Ledger;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How far a {@link ChangesetFeed} has come. The ledger holds it as JSON under these names, which are part of its
 * format.
 *
 * @param feed changes whenever the feed starts afresh
 * @param number of the latest transaction
 * @param stored the latest transaction in which the reader has kept a position; 0 if there is none
 * @param content see {@link LedgerState#content}: what the reader has once the latest transaction is complete
 * @param open that transaction, until it is complete
 * @param known the {@link PhasedTable#identity}, a space and the definition of each table whose rows the reader has
 * @param owed the tables for which a snapshot has been asked and not begun
 * @param request names the latest such request
 */
record FeedProgress(
        UUID feed,
        long number,
        long stored,
        UUID content,
        @Nullable Open open,
        Map<String, String> known,
        Set<String> owed,
        String request) {
    private static final String SECTION = "cursors";
    private static final ObjectMapper JSON = new ObjectMapper();

    /** @param snapshot its tables, each with its former definition or else an empty one; none in a changeset */
    record Open(long atMillis, Map<String, String> snapshot) {
        Open {
            snapshot = new TreeMap<>(snapshot);
        }
    }

    static FeedProgress fresh(long number, UUID content) {
        return new FeedProgress(UUID.randomUUID(), number, 0, content, null, Map.of(), Set.of(), "");
    }

    static @Nullable FeedProgress read(Ledger ledger, String reader) {
        String json = ledger.get(SECTION).get(reader);
        try {
            return json == null ? null : JSON.readValue(json, FeedProgress.class);
        } catch (JsonProcessingException e) {
            throw ledger.damaged(e);
        }
    }

    void write(Ledger ledger, String reader) {
        ledger.put(SECTION, Map.of(reader, JSON.valueToTree(this)));
    }

    FeedProgress knowing(Map<String, String> tables) {
        return new FeedProgress(feed, number, stored, content, open, tables, owed, request);
    }

    FeedProgress owing(Set<String> tables, String latestRequest) {
        Set<String> all = new TreeSet<>(owed);
        all.addAll(tables);
        return new FeedProgress(feed, number, stored, content, open, known, all, latestRequest);
    }

    FeedProgress begin(UUID nextContent, Map<String, String> snapshot) {
        Open next = new Open(System.currentTimeMillis(), snapshot);
        return new FeedProgress(feed, number + 1, stored, nextContent, next, known, Set.of(), request);
    }

    FeedProgress complete(boolean positionKept) {
        return new FeedProgress(feed, number, positionKept ? number : stored, content, null, known, owed, request);
    }
}
