package io.rowtail.selection;

import io.rowtail.schema.Affinity;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.selection.Approvals.Shape;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a backup whose hidden columns were renamed before any stream saw it. That is a new table with a known one's columns,
 * but for the names in the hidden places. Types count by their affinity, which is all that {@code CREATE TABLE AS} keeps.
 */
final class BackupShapes {
    /** @param names without those in the hidden places */
    private record Outline(List<String> names, List<Affinity> affinities) {
        static Outline of(Shape shape, List<Integer> hidden) {
            return new Outline(
                    places(shape)
                            .filter(i -> !hidden.contains(i))
                            .mapToObj(shape.columns()::get)
                            .toList(),
                    shape.types().stream().map(Affinity::of).toList());
        }
    }

    private final Admission admission;
    /** The known tables' columns, by their hidden places and then by outline. Most migrations never need them. */
    private @Nullable Map<List<Integer>, Map<Outline, Set<List<String>>>> known;

    BackupShapes(Admission admission) {
        this.admission = admission;
    }

    /** The table's columns that may be hidden ones under new names. More than its key has to have kept its name. */
    Set<String> renamedIn(Table table) {
        Shape shape = Shape.of(table);
        Set<String> renamed = new HashSet<>();
        known = known == null ? index() : known;
        known.forEach((hidden, byOutline) -> {
            for (List<String> old : byOutline.getOrDefault(Outline.of(shape, hidden), Set.of())) {
                IntPredicate isKept = i -> old.get(i).equals(shape.columns().get(i));
                if (places(shape)
                        .filter(isKept)
                        .anyMatch(i -> table.columns().get(i).keyPosition() == 0)) {
                    places(shape)
                            .filter(isKept.negate())
                            .forEach(i -> renamed.add(shape.columns().get(i)));
                }
            }
        });
        return renamed;
    }

    private Map<List<Integer>, Map<Outline, Set<List<String>>>> index() {
        Map<List<Integer>, Map<Outline, Set<List<String>>>> index = new HashMap<>();
        admission.approvals.tables.forEach((name, table) -> table.shapes.forEach(shape -> {
            List<Integer> hidden = places(shape)
                    .filter(i -> admission.carriesSecret(
                            new ColumnName(name, shape.columns().get(i))))
                    .boxed()
                    .toList();
            if (!hidden.isEmpty()) {
                index.computeIfAbsent(hidden, places -> new HashMap<>())
                        .computeIfAbsent(Outline.of(shape, hidden), outline -> new HashSet<>())
                        .add(shape.columns());
            }
        }));
        return index;
    }

    private static IntStream places(Shape shape) {
        return IntStream.range(0, shape.columns().size());
    }
}
