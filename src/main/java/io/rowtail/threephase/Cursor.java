package io.rowtail.threephase;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How far a {@link Feed} has come. The ledger holds it as JSON under these names, which are part of its format.
 *
 * @param feed changes whenever the feed starts afresh
 * @param number of the latest parcel
 * @param stored the latest parcel in which the reader has kept a position; 0 if there is none
 * @param content see {@link State#content}: what the reader has once the latest parcel is complete
 * @param open that parcel, until it is complete
 * @param known the {@link PhasedTable#identity}, a space and the definition of each table whose rows the reader has
 * @param owed the tables for which a snapshot has been asked and not begun
 * @param request names the latest such request
 */
record Cursor(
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

    static Cursor fresh(long number, UUID content) {
        return new Cursor(UUID.randomUUID(), number, 0, content, null, Map.of(), Set.of(), "");
    }

    static @Nullable Cursor read(Ledger ledger, String reader) {
        String json = ledger.get(SECTION).get(reader);
        try {
            return json == null ? null : JSON.readValue(json, Cursor.class);
        } catch (JsonProcessingException e) {
            throw ledger.damaged(e);
        }
    }

    void write(Ledger ledger, String reader) {
        ledger.put(SECTION, Map.of(reader, JSON.valueToTree(this)));
    }

    Cursor knowing(Map<String, String> tables) {
        return new Cursor(feed, number, stored, content, open, tables, owed, request);
    }

    Cursor owing(Set<String> tables, String latestRequest) {
        Set<String> all = new TreeSet<>(owed);
        all.addAll(tables);
        return new Cursor(feed, number, stored, content, open, known, all, latestRequest);
    }

    Cursor begin(UUID nextContent, Map<String, String> snapshot) {
        Open next = new Open(System.currentTimeMillis(), snapshot);
        return new Cursor(feed, number + 1, stored, nextContent, next, known, Set.of(), request);
    }

    Cursor complete(boolean positionKept) {
        return new Cursor(feed, number, positionKept ? number : stored, content, null, known, owed, request);
    }
}
