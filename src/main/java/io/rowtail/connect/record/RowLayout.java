package io.rowtail.connect.record;

import java.util.List;

/**
 * All that decides the schemas of a row, so that equal layouts can share them.
 *
 * @param name what precedes {@code .Key}, {@code .Value} and {@code .Envelope}
 * @param key indexes into {@code slots}
 */
record RowLayout(String name, List<Slot> slots, List<Integer> key) {
    record Slot(String name, FieldType type, boolean optional) {}
}
