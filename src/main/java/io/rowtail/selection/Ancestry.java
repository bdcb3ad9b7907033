package io.rowtail.selection;

import io.rowtail.selection.TableHistory.ColumnName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The origins that a table would get by taking data from a source, and whether they would hide it. Data that returns to
 * the table that it came from forgets the names that it had in between, so a rebuild through a table that is not
 * captured hides nothing.
 */
record Ancestry(Selection selection, TableHistory table) {
    private static final Pattern SCRATCH =
            Pattern.compile("(?i)(^|[^a-z])(new|old|te?mp(orary)?|backup|bak|copy|staging)($|[^a-z])");
    private static final int MAX_ORIGINS = 16;

    /** Whether the name is of the kind that migrations give a table for a moment. */
    static boolean isScratch(String name) {
        return SCRATCH.matcher(name).find();
    }

    /** Whether the table has the source's name, or either has a name such as a rebuild would give the other's copy. */
    boolean isNamedAfter(TableHistory source) {
        String own = table.name().toLowerCase(Locale.ROOT);
        String other = source.name().toLowerCase(Locale.ROOT);
        boolean sameColumns = source.columns().stream().allMatch(column -> table.indexOf(column.name()) >= 0);
        return own.equals(other)
                || source.origins().contains(table.name())
                || (isScratch(own) && (own.contains(other) || sameColumns));
    }

    List<String> via(TableHistory source) {
        List<String> origins = new ArrayList<>(selection.allowsCopy(source.name()) ? List.of() : source.origins());
        origins.add(source.name());
        origins.removeAll(detour(source));
        origins.removeIf(table.name()::equals);
        return shorten(origins, name -> !selection.captures(name));
    }

    List<ColumnName> via(TableHistory source, int sourceColumn, int column) {
        List<ColumnName> origins = via(source, sourceColumn);
        origins.removeIf(table.columnName(column)::equals);
        return shorten(origins, selection::hides);
    }

    boolean wouldExclude(TableHistory source) {
        return via(source).stream().anyMatch(name -> !selection.captures(name));
    }

    boolean wouldHide(TableHistory source, int sourceColumn) {
        return via(source, sourceColumn).stream().anyMatch(selection::hides) || wouldExclude(source);
    }

    boolean wouldHideAny(TableHistory source) {
        return source.indexes().anyMatch(i -> wouldHide(source, i));
    }

    /** Whether a source's column is hidden where it is. */
    boolean isHidden(TableHistory source, int column) {
        return selection.hides(source.columnName(column)) || wouldHide(source, column);
    }

    private List<ColumnName> via(TableHistory source, int sourceColumn) {
        List<ColumnName> origins = new ArrayList<>();
        if (!selection.allowsCopy(source.columnName(sourceColumn))) {
            origins.addAll(source.columns().get(sourceColumn).origins());
            origins.removeIf(origin -> selection.isWaived(origin, source.name()));
        }
        origins.add(source.columnName(sourceColumn));
        List<String> detour = detour(source);
        origins.removeIf(origin -> detour.contains(origin.table()));
        return origins;
    }

    /** The tables that the source's data has been through since it left this one. */
    private List<String> detour(TableHistory source) {
        int left = source.origins().indexOf(table.name());
        if (left < 0) {
            return List.of();
        }
        List<String> detour = new ArrayList<>(
                source.origins().subList(left + 1, source.origins().size()));
        detour.add(source.name());
        return detour;
    }

    private static <T> List<T> shorten(List<T> origins, Predicate<T> needed) {
        return origins.stream()
                .distinct()
                .filter(origin -> needed.test(origin) || origins.lastIndexOf(origin) >= origins.size() - MAX_ORIGINS)
                .toList();
    }
}
