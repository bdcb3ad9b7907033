package io.rowtail.selection;

import static io.rowtail.selection.Likeness.TELLING_BITS;

import io.rowtail.RowtailException;
import io.rowtail.selection.TableHistory.ColumnHistory;
import io.rowtail.selection.TableHistory.ColumnName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out where one table's data came from. SQLite records neither renames nor copies, so both are told by their
 * results. First comes the table's <i>parent</i>, the table that it continues or copies. Then each column is, in this
 * order: its namesake in the parent, if their values agree; a column whose values it has; and where values do not tell,
 * the parent's column of that name or place.
 */
final class OriginSearch {
    /** A column of a source. */
    private record Origin(Likeness likeness, int index) {
        ColumnHistory column() {
            return likeness.source.columns().get(index);
        }
    }

    private final Selection selection;
    private final Ancestry ancestry;
    private final TableHistory table;
    private final List<long[]> sample;
    private final List<TableRows> sources;
    private final List<Likeness> likenesses;

    /** @param sources the other tables, and this one's earlier version */
    OriginSearch(Selection selection, TableHistory table, List<long[]> sample, List<TableRows> sources) {
        this.selection = selection;
        this.table = table;
        this.sample = sample;
        this.sources = sources;
        ancestry = new Ancestry(selection, table);
        likenesses = sources.stream()
                .filter(source -> ancestry.wouldHideAny(source.history()) || table.resembles(source.history()))
                .map(source -> new Likeness(table, sample, source, ancestry.wouldHideAny(source.history())))
                .toList();
    }

    int rowsRead() {
        return likenesses.stream().mapToInt(Likeness::rowsRead).sum();
    }

    /** The history of a table that has just been created, renamed or altered. */
    TableHistory afterMigration() {
        Likeness parent = parentByValues(likenesses)
                .or(() -> likenesses.stream()
                        .filter(likeness -> isRenamed(likeness.source))
                        .findFirst())
                .or(() -> likenesses.stream()
                        .filter(likeness -> hasName(likeness.source) && table.resembles(likeness.source))
                        .findFirst())
                .orElse(null);
        return trace(parent, column -> true);
    }

    /** The history of a table in which some columns that are still being checked have been given values. */
    TableHistory afterFilling(IntPredicate filled) {
        boolean mayBeCopy = table.recent() && table.columns().stream().allMatch(column -> column.checksLeft() > 0);
        List<Likeness> others = likenesses.stream()
                .filter(likeness -> mayBeCopy && !hasName(likeness.source))
                .toList();
        Likeness parent = parentByValues(others).orElse(null);
        return trace(parent, parent == null ? filled : column -> true);
    }

    /** The history of a table if it was made to take the place of the only source, which is going. */
    TableHistory asReplacement() {
        return likenesses.stream()
                .filter(likeness -> sample.isEmpty() || Ancestry.isScratch(table.name()) || isCopy(likeness, true))
                .findFirst()
                .map(parent -> trace(parent, column -> true))
                .orElse(table);
    }

    private Optional<Likeness> parentByValues(List<Likeness> candidates) {
        return candidates.stream()
                .filter(likeness ->
                        isCopy(likeness, ancestry.isNamedAfter(likeness.source) || isRenamed(likeness.source)))
                .max(Comparator.comparingInt(this::score)
                        .thenComparing(likeness -> hasIdentity(likeness.source))
                        .thenComparing(likeness -> !ancestry.wouldExclude(likeness.source))
                        .thenComparing(likeness -> hasName(likeness.source)));
    }

    /** @param expected whether names make it likely, so that small values are proof enough */
    private boolean isCopy(Likeness likeness, boolean expected) {
        int evidence = namesakes(likeness)
                .map(i -> likeness.evidence(i, namesake(likeness, i)))
                .sum();
        int score = score(likeness);
        return table.resembles(likeness.source)
                && (expected ? score > 0 || evidence >= TELLING_BITS : score >= 0 && evidence >= TELLING_BITS);
    }

    /** How many more namesakes agree than differ. */
    private int score(Likeness likeness) {
        return namesakes(likeness)
                .map(i -> likeness.agrees(i, namesake(likeness, i))
                        ? 1
                        : likeness.differs(i, namesake(likeness, i)) ? -1 : 0)
                .sum();
    }

    private IntStream namesakes(Likeness likeness) {
        return table.indexes().filter(i -> namesake(likeness, i) >= 0 && !likeness.pairsBy(i));
    }

    private int namesake(Likeness likeness, int column) {
        return likeness.source.indexOf(table.columns().get(column).name());
    }

    private boolean hasName(TableHistory source) {
        return source.name().equalsIgnoreCase(table.name());
    }

    private boolean hasIdentity(TableHistory source) {
        return source.exists() && source.identity().equals(table.identity());
    }

    /** A dropped table's identity can pass to a new one, and VACUUM changes them all, so it takes more than that. */
    private boolean isRenamed(TableHistory source) {
        long kept = source.columns().stream()
                .filter(column -> table.indexOf(column.name()) >= 0)
                .count();
        return hasIdentity(source)
                && (hasName(source) || 2 * kept > source.columns().size());
    }

    private TableHistory trace(@Nullable Likeness parent, IntPredicate which) {
        List<ColumnHistory> columns = new ArrayList<>(table.columns());
        Set<TableHistory> excludedSources = new HashSet<>();
        boolean hasOtherValues = false;
        for (int i = 0; i < columns.size(); i++) {
            Origin origin = which.test(i) ? originOf(i, parent) : null;
            if (origin != null) {
                List<ColumnName> origins =
                        new ArrayList<>(parent == null ? columns.get(i).origins() : List.of());
                origins.addAll(ancestry.via(origin.likeness.source, origin.index, i));
                int checks = (isProven(i, origin) ? origin.column() : columns.get(i)).checksLeft();
                columns.set(i, columns.get(i).with(origins.stream().distinct().toList(), checks));
            }
            if (origin != null && ancestry.wouldExclude(origin.likeness.source)) {
                excludedSources.add(origin.likeness.source);
            } else {
                hasOtherValues |= table.columns().get(i).keyPosition() == 0 && hasValues(i);
            }
        }
        if (parent != null) {
            boolean recent = hasIdentity(parent.source) ? parent.source.recent() : table.recent();
            return table.with(ancestry.via(parent.source), recent, columns);
        }
        // Some columns of an excluded table, and nothing else, are a copy of it too.
        Optional<TableHistory> copied = excludedSources.stream().min(Comparator.comparing(TableHistory::name));
        boolean isCopy = copied.isPresent() && table.recent() && !hasOtherValues;
        return table.with(isCopy ? ancestry.via(copied.orElseThrow()) : table.origins(), table.recent(), columns);
    }

    /** A column that is not is checked like a new one, as its values may lie beyond the sample. */
    private boolean isProven(int column, Origin origin) {
        Likeness from = origin.likeness;
        TableHistory source = from.source;
        return from.agrees(column, origin.index)
                || (hasIdentity(source)
                        && origin.index == namesake(from, column)
                        && !from.differs(column, origin.index)
                        && source.indexes()
                                .noneMatch(i -> ancestry.wouldHide(source, i)
                                        && table.indexOf(source.columns().get(i).name()) != i));
    }

    private @Nullable Origin originOf(int column, @Nullable Likeness parent) {
        int namesake = parent == null ? -1 : namesake(parent, column);
        if (parent != null && namesake >= 0 && parent.agrees(column, namesake)) {
            return new Origin(parent, namesake);
        }
        return (parent == null ? Optional.<Origin>empty() : withinParent(column, parent))
                .or(() -> hiddenWithItsValues(column))
                .or(() -> parent == null ? Optional.empty() : byPlace(column, parent))
                .orElse(parent != null && namesake >= 0 ? new Origin(parent, namesake) : null);
    }

    /** Any agreement counts with a column whose values are no longer under its name. */
    private Optional<Origin> withinParent(int column, Likeness parent) {
        return parent.source
                .indexes()
                .filter(i -> {
                    int heir = table.indexOf(parent.source.columns().get(i).name());
                    return (heir < 0 || parent.differs(heir, i))
                            ? hasValues(column) && parent.agrees(column, i)
                            : parent.evidence(column, i) >= TELLING_BITS / 2;
                })
                .mapToObj(i -> new Origin(parent, i))
                .max(Comparator.comparing(origin -> ancestry.wouldHide(parent.source, origin.index)));
    }

    private Optional<Origin> hiddenWithItsValues(int column) {
        return likenesses.stream()
                .flatMap(likeness -> likeness.source.indexes().mapToObj(i -> new Origin(likeness, i)))
                .filter(origin ->
                        ancestry.wouldHide(origin.likeness.source, origin.index) && hasValuesOf(column, origin))
                .min(Comparator.comparing(origin -> ancestry.wouldExclude(origin.likeness.source)));
    }

    private boolean hasValuesOf(int column, Origin origin) {
        Likeness likeness = origin.likeness;
        if (hasName(likeness.source) && origin.index == namesake(likeness, column)) {
            return false;
        }
        int evidence = hasValues(column) ? likeness.evidence(column, origin.index) : 0;
        if (hasName(likeness.source) && evidence >= TELLING_BITS / 2) {
            return true;
        }
        Set<Long> shared = new HashSet<>(likeness.shared(column, origin.index));
        if (shared.isEmpty() || (evidence < TELLING_BITS && !likeness.suffice(shared, column, origin.index))) {
            return evidence >= TELLING_BITS;
        }
        removeSent(shared);
        return !shared.isEmpty() && (evidence >= TELLING_BITS || likeness.suffice(shared, column, origin.index));
    }

    /** A value that is sent anyway is no secret. An excluded table has many, such as the keys of other tables. */
    private void removeSent(Set<Long> values) {
        for (TableRows source : sources) {
            TableHistory other = source.history();
            int[] sent = other.indexes()
                    .filter(i -> !ancestry.isHidden(other, i))
                    .filter(i -> other.columns().get(i).checksLeft() == 0
                            || (other.columns().get(i).keyPosition() > 0 && !hasName(other)))
                    .toArray();
            if (sent.length > 0 && !values.isEmpty()) {
                source.scanner().accept(row -> {
                    IntStream.of(sent).forEach(i -> values.remove(row[i]));
                    return !values.isEmpty();
                });
            }
        }
    }

    /** A renamed column keeps its type, and its place among the columns that keep their names. */
    private Optional<Origin> byPlace(int column, Likeness parent) {
        TableHistory source = parent.source;
        IntPredicate stays = i -> {
            int now = i < 0 ? -1 : table.indexOf(source.columns().get(i).name());
            // ALTER TABLE never moves a column to the right.
            return now >= 0 && (now <= i || !hasIdentity(source));
        };
        ColumnHistory own = table.columns().get(column);
        long place = IntStream.range(0, column)
                .map(i -> namesake(parent, i))
                .filter(stays)
                .count();
        boolean swapped = column < source.columns().size()
                && !stays.test(column)
                && namesake(parent, column) > column
                && table.indexOf(source.columns().get(column).name()) == namesake(parent, column);
        Optional<Origin> found = source.indexes()
                .filter(i -> swapped
                        ? i == column
                        : !stays.test(namesake(parent, column))
                                && !stays.test(i)
                                && IntStream.range(0, i).filter(stays).count() == place)
                .filter(i -> ancestry.wouldHide(source, i)
                        && source.columns().get(i).type().equalsIgnoreCase(own.type())
                        && table.indexes().noneMatch(other -> other != column && parent.evidence(other, i) > 0))
                .mapToObj(i -> new Origin(parent, i))
                .findFirst();
        if (found.isEmpty() || !parent.differs(column, found.orElseThrow().index)) {
            return found;
        }
        ColumnName name = table.columnName(column);
        boolean isConstant = sample.size() > 1 && sample.stream().allMatch(row -> row[column] == sample.get(0)[column]);
        if (hasValues(column)
                && !isConstant
                && !parent.telling(column).isEmpty()
                && !selection.hides(name)
                && !selection.allowsCopy(name)) {
            throw new RowtailException(("Column %1$s has taken the place of the hidden column %2$s, but has other "
                            + "values, so it may or may not hold that data. If it does, exclude or mask %1$s too. If "
                            + "it is safe to send, add it to %3$s. The stream then goes on from this transaction.")
                    .formatted(
                            name.qualified(),
                            source.columnName(found.orElseThrow().index).qualified(),
                            Selection.COPY_ALLOW));
        }
        return Optional.empty();
    }

    private boolean hasValues(int column) {
        return sample.stream().anyMatch(row -> table.columns().get(column).isGiven(row[column]));
    }
}
