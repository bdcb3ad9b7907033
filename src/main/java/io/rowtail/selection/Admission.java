package io.rowtail.selection;

import io.rowtail.schema.Column;
import io.rowtail.schema.ColumnName;
import io.rowtail.schema.Table;
import io.rowtail.selection.Approvals.Doubt;
import io.rowtail.selection.Approvals.OfTable;
import io.rowtail.support.Sql;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Says which names one layer of hiding admits, by its settings and its approvals. */
final class Admission {
    /** What {@code CREATE TABLE AS} appends to a name that it has used already. */
    private static final Pattern REPEATED = Pattern.compile(":\\d+$");

    final HidingLayer layer;
    final Approvals approvals;
    /** Without their tables. */
    private final Set<String> hiddenNames = new HashSet<>();
    /** Those of the generated columns that are hidden as their inputs are. */
    private final Set<String> computedNames = new HashSet<>();

    Admission(HidingLayer layer, Approvals approvals) {
        this.layer = layer;
        this.approvals = approvals;
        approvals.tables.forEach((table, known) -> known.shapes.stream()
                .flatMap(shape -> shape.columns().stream())
                .distinct()
                .filter(column -> carriesSecret(new ColumnName(table, column)))
                .forEach(hiddenNames::add));
        approvals.tables.forEach((table, known) -> known.computed.forEach((column, input) -> {
            if (carriesSecret(new ColumnName(table, input)) && !isSpelledOut(new ColumnName(table, column))) {
                computedNames.add(column);
            }
        }));
    }

    /** Why a column is withheld, as the end of a sentence. Empty if it is admitted. */
    Optional<String> objection(Table table, Column column) {
        ColumnName name = ColumnName.of(table, column);
        // A mask is nobody's consent to a key, which can be the masked value in another form.
        boolean comesAsKey = isNew(table)
                && !needsExactName(name)
                && layer.key(table).contains(column)
                && table.columns().stream()
                        .map(other -> ColumnName.of(table, other))
                        .filter(other -> isSpelledOut(other) || !layer.masksAsSecret(other))
                        .anyMatch(other ->
                                layer.listsAdmit(other) && objection(other).isEmpty());
        return comesAsKey ? Optional.empty() : objection(name);
    }

    private Optional<String> objection(ColumnName name) {
        OfTable known = approvals.of(name.table());
        if (isSpelledOut(name)) {
            return Optional.empty();
        }
        if (isExcludedCopy(name.table())) {
            return Optional.of("the table may be the excluded table %s, renamed or copied".formatted(known.copyOf));
        }
        if (layer.masksAsSecret(name) || inheritedMask(name).isPresent()) {
            return Optional.empty();
        }
        Doubt doubt = known.doubts.get(Sql.foldCase(name.column()));
        if (doubt != null) {
            return Optional.of(
                    doubt.origins.isEmpty()
                            ? "it was withheld under an earlier contract"
                            : "it may have the data of " + String.join(" or ", doubt.origins));
        }
        if (!layer.hasSecret() || known.approved.contains(Sql.foldCase(name.column()))) {
            return Optional.empty();
        }
        if (needsExactName(name)) {
            return Optional.of(
                    isBackup(name) ? "it may be a backup of a hidden column" : "a hidden column has the same name");
        }
        return layer.allows(name) ? Optional.empty() : Optional.of("the name is new, and could hold hidden data");
    }

    /** Whether none of its columns is approved. */
    boolean isNew(Table table) {
        return approvals.of(table.name()).approved.isEmpty();
    }

    boolean isExcludedCopy(String table) {
        return approvals.of(table).copyOf != null && !layer.allowsExactly(table);
    }

    /** Whether the settings hide it as a secret, or it may have the data of a column that they hide so. */
    boolean carriesSecret(ColumnName name) {
        return layer.isSecret(name) || (doubt(name).isPresent() && !isSpelledOut(name));
    }

    /** The same, or it is withheld as a backup of such a column would be. */
    boolean mayCarrySecret(ColumnName name) {
        return carriesSecret(name) || (needsExactName(name) && objection(name).isPresent());
    }

    /** The same, or it is withheld from a table that is sent. */
    boolean hides(ColumnName name) {
        return mayCarrySecret(name)
                || (!approvals.of(name.table()).approved.isEmpty()
                        && objection(name).isPresent());
    }

    private boolean isSpelledOut(ColumnName name) {
        return !spent(name).containsAll(layer.spellings(name));
    }

    Optional<Mask> inheritedMask(ColumnName name) {
        return doubt(name)
                .filter(doubt -> !isSpelledOut(name))
                .map(doubt -> doubt.maskedAs)
                .filter(layer::listsAdmit)
                .flatMap(layer::mask);
    }

    /** The pattern with which {@value Selection#COPY_ALLOW} admits this column and no other. */
    String exactPattern(ColumnName name) {
        String pattern = NamePatterns.quote(name.table()) + "." + NamePatterns.quote(name.column());
        while (spent(name).contains(Selection.COPY_ALLOW + "=" + pattern)) {
            pattern = "(" + pattern + ")";
        }
        return pattern;
    }

    boolean needsExactName(ColumnName name) {
        return doubt(name).isPresent() || isBackup(name) || hasHiddenName(name);
    }

    private boolean hasHiddenName(ColumnName name) {
        String column = Sql.foldCase(name.column());
        boolean isComputed = approvals.of(name.table()).computed.containsKey(column);
        return Stream.of(column, REPEATED.matcher(column).replaceFirst(""))
                .anyMatch(known -> hiddenNames.contains(known) || (!isComputed && computedNames.contains(known)));
    }

    private boolean isBackup(ColumnName name) {
        return approvals.of(name.table()).backups.contains(Sql.foldCase(name.column()));
    }

    private Set<String> spent(ColumnName name) {
        return doubt(name).map(doubt -> doubt.spent).orElse(Set.of());
    }

    private Optional<Doubt> doubt(ColumnName name) {
        return Optional.ofNullable(approvals.of(name.table()).doubts.get(Sql.foldCase(name.column())));
    }
}
