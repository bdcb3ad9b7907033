package io.rowtail.diff;

import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Finds the rows of one table that have moved to another primary key. The file does not say so, so a delete and an
 * insert count as a move if they, and no others, agree in every other column.
 *
 * @param <T> where a row is, so that no rows are held
 */
public final class MoveMatcher<T> {
    /** With more deletes or more inserts than this, none is looked at. */
    private static final int MAX_ROWS = 1000;

    private final List<T> deleted = new ArrayList<>();
    private final List<T> inserted = new ArrayList<>();

    public void add(T place, boolean isDelete) {
        if (!hasTooMany()) {
            (isDelete ? deleted : inserted).add(place);
        }
    }

    public boolean hasTooMany() {
        return Math.max(deleted.size(), inserted.size()) > MAX_ROWS;
    }

    /** For each row that has moved, its old place and its new one. The functions read a row, if they can. */
    public Map<T, T> match(Function<T, Optional<Row>> before, Function<T, Optional<Row>> after) {
        Map<T, T> moves = new HashMap<>();
        if (!deleted.isEmpty() && !inserted.isEmpty() && !hasTooMany()) {
            Map<Integer, List<T>> gone = byContent(deleted, before);
            byContent(inserted, after).forEach((hash, now) -> {
                List<T> was = gone.getOrDefault(hash, List.of());
                if (was.size() == 1
                        && now.size() == 1
                        && content(before, was.get(0)).equals(content(after, now.get(0)))) {
                    moves.put(was.get(0), now.get(0));
                }
            });
        }
        return moves;
    }

    private Map<Integer, List<T>> byContent(List<T> places, Function<T, Optional<Row>> rows) {
        Map<Integer, List<T>> byHash = new HashMap<>();
        for (T place : places) {
            List<Value> content = content(rows, place);
            if (!content.isEmpty()) {
                byHash.computeIfAbsent(content.hashCode(), hash -> new ArrayList<>())
                        .add(place);
            }
        }
        return byHash;
    }

    private List<Value> content(Function<T, Optional<Row>> rows, T place) {
        return rows.apply(place)
                .map(row -> IntStream.range(0, row.values().size())
                        .filter(i -> row.table().columns().get(i).keyPosition() == 0)
                        .mapToObj(row.values()::get)
                        .toList())
                .orElse(List.of());
    }
}
