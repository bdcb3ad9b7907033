package io.rowtail.selection;

import io.rowtail.schema.Table;
import io.rowtail.selection.Approvals.Shape;
import io.rowtail.support.Sql;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The place that a column had in a table, as a migration has left it. ALTER TABLE keeps a column's type and never moves
 * it to the right. So a renamed column stands between its old index and the columns that were before it and remain.
 */
final class Place {
    private final Shape was;
    private final int index;
    private final Table table;
    private final Shape now;
    private final int predecessors;
    private final int newIndex;

    Place(Shape was, int index, Table table) {
        this.was = was;
        this.index = index;
        this.table = table;
        now = Shape.of(table);
        predecessors = (int) was.columns().stream()
                .limit(index)
                .filter(now.columns()::contains)
                .count();
        newIndex = now.columns().indexOf(was.columns().get(index));
    }

    boolean isGone() {
        return newIndex < 0;
    }

    /** Whether the column's name is gone or stands elsewhere, as after it was renamed and added again. */
    boolean isVacated() {
        return isGone()
                || now.columns().stream()
                                .limit(newIndex)
                                .filter(was.columns()::contains)
                                .count()
                        != predecessors
                || (newIndex > index && isNew(now.columns().get(index)));
    }

    boolean isNew(String column) {
        return !was.columns().contains(Sql.foldCase(column));
    }

    /**
     * The names that may have taken the place: the new ones that stand there. Without one, that is any new name, as a
     * rebuild can reorder columns, and an old name that stands there and has changed to the column's type.
     *
     * @param isBlind whether no rows show what happened, so that an old name counts even if it always had that type
     */
    List<String> heirs(boolean isBlind) {
        if (!isVacated()) {
            return List.of();
        }
        List<String> renamed = from(predecessors)
                .mapToObj(now.columns()::get)
                .filter(this::isNew)
                .toList();
        if (!renamed.isEmpty()) {
            return renamed;
        }
        String type = was.types().get(index);
        Stream<String> old = from(isGone() ? predecessors - 1 : predecessors)
                .filter(i -> now.types().get(i).equals(type)
                        && table.columns().get(i).keyPosition() == 0)
                .mapToObj(now.columns()::get)
                .filter(name -> !isNew(name)
                        && (isBlind
                                || !was.types().get(was.columns().indexOf(name)).equals(type)));
        return Stream.concat(now.columns().stream().filter(this::isNew), old).toList();
    }

    private IntStream from(int first) {
        return IntStream.range(
                Math.max(0, first), Math.min(index + 1, now.columns().size()));
    }
}
