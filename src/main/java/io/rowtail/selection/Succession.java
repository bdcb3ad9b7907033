package io.rowtail.selection;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnClauses;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.selection.Approvals.Doubt;
import io.rowtail.selection.Approvals.OfTable;
import io.rowtail.selection.Approvals.Shape;
import io.rowtail.support.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Enters into a layer's approvals which names of one database have succeeded hidden tables and columns. */
final class Succession {
    private final HidingLayer layer;
    private final Approvals approvals;
    private final Admission admission;
    private final String database;

    /** @param database its {@link ApprovalScope#key} */
    Succession(HidingLayer layer, Approvals approvals, String database) {
        this.layer = layer;
        this.approvals = approvals;
        this.database = database;
        admission = new Admission(layer, approvals);
    }

    /** Approves the names that exist when the hiding is first applied, but for some columns that have been withheld. */
    Approvals begin(List<Table> tables, Set<String> withheld) {
        approvals.closed = layer.hasSecret();
        for (Table table : tables) {
            approvals.approve(table);
            OfTable known = approvals.entry(table.name());
            known.original = true;
            table.columns().stream()
                    .filter(column -> withheld.contains(Selection.qualified(table, column)))
                    .forEach(column -> known.doubts.putIfAbsent(Sql.foldCase(column.name()), new Doubt()));
            noteShape(table);
        }
        return approvals;
    }

    /** A table's hidden columns that a migration has removed or may have moved. It gives no table for one it drops. */
    List<ColumnName> displaced(Table was, @Nullable Table now) {
        List<String> old = Shape.of(was).columns();
        List<String> present = now == null ? List.of() : Shape.of(now).columns();
        return IntStream.range(0, old.size())
                .filter(i -> i >= present.size() || !old.subList(0, i + 1).equals(present.subList(0, i + 1)))
                .mapToObj(i -> ColumnName.of(was, was.columns().get(i)))
                .filter(now == null ? admission::mayCarrySecret : admission::hides)
                .toList();
    }

    /**
     * Follows a migration.
     *
     * @param before null where a stream starts, at a version that may have come about unseen
     * @param moves for the {@link #displaced} columns whose rows could be read, the columns that got their values
     */
    Approvals follow(@Nullable DatabaseVersion before, DatabaseVersion after, Map<ColumnName, Set<ColumnName>> moves) {
        Map<String, Table> former = before == null ? Map.of() : byName(before.tables());
        Map<String, Table> present = byName(after.tables());
        if (layer.hasFilters() && approvals.beforeFilters == null) {
            approvals.beforeFilters = new TreeSet<>(present.keySet());
        }
        Map<Object, Table> byIdentity = new HashMap<>();
        if (before != null) {
            before.tables().forEach(table -> byIdentity.put(before.identity().apply(table), table));
        }
        List<Table> gone = former.values().stream()
                .filter(old -> !present.containsKey(Sql.foldCase(old.name())))
                .toList();
        BackupShapes backups = new BackupShapes(admission);
        for (Table table : after.tables()) {
            Table was = former.get(Sql.foldCase(table.name()));
            if (table.equals(was)) {
                continue;
            }
            boolean isUnknown = !approvals.knows(table.name());
            OfTable known = approvals.entry(table.name());
            Table same = byIdentity.get(after.identity().apply(table));
            List<Table> renamed = Stream.concat(
                            Stream.ofNullable(same).filter(old -> !old.equals(was) && mayBeRenaming(old, table)),
                            gone.stream().filter(old -> was == null && mayHaveMoved(old, table)))
                    .distinct()
                    .toList();
            renamed.forEach(old -> followRenaming(old, table, isUnknown));
            if (renamed.isEmpty() && was == null && !known.original && (isUnknown || before != null)) {
                followCopying(table, isUnknown, before == null ? present.keySet() : null);
            }
            if (was == null && (isUnknown || before != null)) {
                known.backups.addAll(backups.renamedIn(table));
            }
            if (layer.hasFilters()) {
                followRows(table, was, renamed, former.values());
            }
            if (was != null) {
                followColumns(was, table, moves);
            } else {
                followUnseen(table, before == null ? admission::hides : admission::carriesSecret);
            }
            if (layer.hasSecret()) {
                followComputing(table);
            }
            if (known.approved.isEmpty() && layer.includesExactly(table.name())) {
                approveIncluded(table);
            }
            noteShape(table);
        }
        moves.forEach((source, targets) -> {
            if (!present.containsKey(Sql.foldCase(source.table()))) {
                targets.forEach(target -> passOn(target, source));
            }
        });
        return approvals;
    }

    /** Notes a table that is a filtered one renamed, or is new and has exactly the columns of one. */
    private void followRows(Table table, @Nullable Table was, List<Table> renamed, Collection<Table> former) {
        boolean isNew = was == null && !new FilteredCopies(admission).isBeforeFilters(table.name());
        for (Table other : former) {
            String origin = layer.filters(other.name()).isEmpty() ? approvals.of(other.name()).rowsOf : other.name();
            if (origin != null
                    && !other.equals(was)
                    && (renamed.contains(other) || (isNew && columnsOf(table).equals(columnsOf(other))))) {
                approvals.entry(table.name()).rowsOf = origin;
            }
        }
    }

    private static Set<String> columnsOf(Table table) {
        return Set.copyOf(Shape.of(table).columns());
    }

    /** A new table can also get the identity of one that the same commit drops. */
    private static boolean mayBeRenaming(Table was, Table now) {
        return Shape.of(was).types().equals(Shape.of(now).types()) || sharesName(was, now);
    }

    /** VACUUM gives a table another identity. In the same catch-up it may have been renamed, and gained or lost columns. */
    private static boolean mayHaveMoved(Table was, Table now) {
        return sharesName(was, now)
                && (Collections.indexOfSubList(
                                        Shape.of(now).types(), Shape.of(was).types())
                                == 0
                        || columnsOf(was).containsAll(columnsOf(now)));
    }

    private static boolean sharesName(Table was, Table now) {
        Set<String> old = columnsOf(was);
        return now.columns().stream()
                .anyMatch(column -> column.keyPosition() == 0 && old.contains(Sql.foldCase(column.name())));
    }

    /** A rebuild may go through a table that is excluded. That is a later table, and takes a name that is known. */
    private void followRenaming(Table was, Table now, boolean isUnknown) {
        OfTable known = approvals.entry(now.name());
        boolean isOriginal = approvals.of(was.name()).original;
        if (isExcluded(was.name()) && (isOriginal || isUnknown)) {
            known.copyOf = was.name();
            known.original |= isOriginal;
        }
        Shape old = Shape.of(was);
        for (int i = 0; i < old.columns().size(); i++) {
            ColumnName hidden = new ColumnName(was.name(), old.columns().get(i));
            if (admission.mayCarrySecret(hidden)) {
                List<String> heirs = new ArrayList<>(new Place(old, i, now).heirs(true));
                heirs.add(hidden.column());
                heirs.retainAll(Shape.of(now).columns());
                heirs.forEach(heir -> passOn(new ColumnName(now.name(), heir), hidden));
            }
        }
    }

    /** @param present all tables, if this one came about unseen. It may then be one that is gone, with more columns. */
    private void followCopying(Table table, boolean isUnknown, @Nullable Set<String> present) {
        Set<String> columns = columnsOf(table);
        approvals.tables.forEach((name, other) -> {
            boolean mayHaveGrown = present != null && !present.contains(name);
            if ((other.original || isUnknown)
                    && other.shapes.stream()
                            .anyMatch(shape -> columns.containsAll(shape.columns())
                                    && (mayHaveGrown
                                            || columns.size() == shape.columns().size()))
                    && !name.equals(Sql.foldCase(table.name()))
                    && isExcluded(name)) {
                approvals.entry(table.name()).copyOf = other.copyOf != null ? other.copyOf : name;
            }
        });
    }

    private void followColumns(Table was, Table now, Map<ColumnName, Set<ColumnName>> moves) {
        for (ColumnName hidden : displaced(was, now)) {
            Place place = new Place(Shape.of(was), was.indexOf(hidden.column()), now);
            Set<ColumnName> targets = moves.getOrDefault(hidden, Set.of());
            Set<ColumnName> newNames = targets.stream()
                    .filter(target -> target.table().equals(now.name()) && place.isNew(target.column()))
                    .collect(toSet());
            for (ColumnName target : targets) {
                boolean isHere = target.table().equals(now.name());
                if (newNames.contains(target) || (isHere ? place.isVacated() : place.isGone() && newNames.isEmpty())) {
                    doubt(target, hidden, !newNames.contains(target));
                }
            }
            // A fleet's new database runs through old migrations, whose names are not approved but hold nothing yet.
            boolean isBlind = !moves.containsKey(hidden);
            if (newNames.isEmpty() && (isBlind || admission.carriesSecret(hidden))) {
                place.heirs(isBlind)
                        .forEach(heir -> doubt(new ColumnName(now.name(), heir), hidden, !place.isNew(heir)));
            }
        }
    }

    /**
     * Compares a table with its last shape in this database. Another database may be many migrations apart, so its shape
     * counts only if one name is all the difference.
     */
    private void followUnseen(Table table, Predicate<ColumnName> isHidden) {
        List<Shape> all = approvals.of(table.name()).shapes;
        List<Shape> own = all.stream()
                .filter(shape -> shape.databases().contains(database))
                .toList();
        List<Shape> shapes = own.isEmpty() ? all : own;
        if (shapes.isEmpty() || shapes.stream().anyMatch(Shape.of(table)::isLike)) {
            return;
        }
        Shape last = shapes.get(shapes.size() - 1);
        List<String> columns = Shape.of(table).columns();
        if (own.isEmpty()
                && (columns.size() != last.columns().size()
                        || columns.stream().filter(last.columns()::contains).count() != columns.size() - 1)) {
            return;
        }
        for (int i = 0; i < last.columns().size(); i++) {
            ColumnName hidden = new ColumnName(table.name(), last.columns().get(i));
            if (isHidden.test(hidden)) {
                new Place(last, i, table)
                        .heirs(!own.isEmpty())
                        .forEach(heir -> doubt(new ColumnName(table.name(), heir), hidden, false));
            }
        }
    }

    /** Only its expression hides a generated column, and a backup or a rebuild can leave that behind. */
    private void followComputing(Table table) {
        Map<String, String> computed = approvals.entry(table.name()).computed;
        ColumnClauses clauses = new ColumnClauses(table.sql());
        for (String column : clauses.columns()) {
            ColumnName name = new ColumnName(table.name(), column);
            Set<String> inputs = clauses.inputsOf(column);
            Shape.of(table).columns().stream()
                    .filter(input ->
                            inputs.contains(input) && admission.carriesSecret(new ColumnName(table.name(), input)))
                    .forEach(input -> computed.put(column, input));
            String input = computed.get(column);
            if (input != null && inputs.isEmpty() && layer.spellings(name).isEmpty()) {
                passOn(name, new ColumnName(table.name(), input));
            }
        }
    }

    private void approveIncluded(Table table) {
        table.columns().stream()
                .filter(column -> !admission.needsExactName(ColumnName.of(table, column)))
                .map(Column::name)
                .forEach(column -> approvals.entry(table.name()).approved.add(Sql.foldCase(column)));
    }

    /** A rebuild's scratch table looks like a backup, and must not cost the rebuilt table an approval. */
    private void passOn(ColumnName heir, ColumnName origin) {
        if (admission.carriesSecret(origin)) {
            doubt(heir, origin, false);
        } else if (admission.mayCarrySecret(origin)) {
            approvals.entry(heir.table()).backups.add(Sql.foldCase(heir.column()));
        }
    }

    /** @param existed whether the name is known to have been in use. An allowance of it was then for other data. */
    private void doubt(ColumnName name, ColumnName origin, boolean existed) {
        String column = Sql.foldCase(name.column());
        if (layer.isSecret(name) || Sql.foldCase(name.qualified()).equals(Sql.foldCase(origin.qualified()))) {
            return;
        }
        OfTable known = approvals.entry(name.table());
        Doubt doubt = known.doubts.computeIfAbsent(column, unused -> new Doubt());
        if (doubt.origins.add(Sql.foldCase(origin.qualified()))) {
            doubt.maskedAs = null;
            if (existed
                    || known.shapes.stream().anyMatch(shape -> shape.columns().contains(column))) {
                doubt.spent.addAll(layer.spellings(name));
            }
        }
    }

    private boolean isExcluded(String table) {
        return layer.excludes(table) || admission.isExcludedCopy(table);
    }

    private void noteShape(Table table) {
        if (isExcluded(table.name())
                || !approvals.of(table.name()).shapes.isEmpty()
                || table.columns().stream().anyMatch(column -> admission.hides(ColumnName.of(table, column)))) {
            approvals.noteShape(table, database);
        }
    }

    static Map<String, Table> byName(List<Table> tables) {
        return tables.stream().collect(toMap(table -> Sql.foldCase(table.name()), table -> table, (one, same) -> one));
    }
}
