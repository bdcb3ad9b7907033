package io.rowtail.connect.record;

import java.util.List;
import java.util.Map;

/**
 * All that decides the schemas of a row, so that equal layouts can share them.
 *
 * @param name what precedes {@code .Key}, {@code .Value} and {@code .Envelope}
 * @param key indexes into {@code slots}
 * @param parameters for each slot, what its field's schema says of the {@link SourceTypes column}
 */
record RowLayout(String name, List<Slot> slots, List<Integer> key, List<Map<String, String>> parameters) {
    record Slot(String name, FieldType type, boolean optional) {}
}
