package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.schema.RowCondition;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The SQL expressions that a table's row must all meet to be sent. A stream keeps it as JSON.
 *
 * @param imposed those of an agent's operator, which may read any column
 * @param own the consumer's, which may read only what is not hidden from it
 */
public record RowFilter(List<String> imposed, List<String> own) {
    public static final String PREFIX = "row.filter.";
    public static final RowFilter NONE = new RowFilter(List.of(), List.of());
    public static final RowFilter NO_ROW = new RowFilter(List.of(), List.of("0"));

    public static boolean isSetting(String key) {
        return key.startsWith(PREFIX);
    }

    /** The table that a setting names, in folded case. */
    static String table(String setting) {
        return Sql.foldCase(setting.substring(PREFIX.length()).strip()).replaceFirst("^main\\.", "");
    }

    /** Refuses an expression that is wrong whatever its table. */
    public static void check(String setting, String text) {
        try {
            RowCondition unused = RowCondition.parse(text);
        } catch (RowtailException e) {
            throw new RowtailException(setting + ": " + e.getMessage(), e);
        }
    }

    /** Why a setting fits none of these tables, if it does not. A fleet's databases can be a migration apart. */
    static Optional<String> problem(String setting, String text, List<Table> tables) {
        String problem = "There is no table '%s'. Check the spelling. If it has been renamed, give its new name."
                .formatted(table(setting));
        for (Table table : tables) {
            if (Sql.foldCase(table.name()).equals(table(setting))) {
                try {
                    Predicate<List<Value>> unused = RowCondition.parse(text).on(table, StandardCharsets.UTF_8);
                    return Optional.empty();
                } catch (RowtailException e) {
                    problem = e.getMessage();
                }
            }
        }
        return Optional.ofNullable(problem);
    }

    private Stream<RowCondition> conditions() {
        return Stream.concat(imposed.stream(), own.stream()).map(RowCondition::parse);
    }

    /** Whether ALTER TABLE has renamed or dropped one of its columns, and added another under that name. */
    boolean readsOtherColumn(Table was, Table now) {
        return conditions()
                .flatMap(condition -> condition.columns(was).stream())
                .map(column -> new Place(Approvals.Shape.of(was), was.indexOf(column.name()), now))
                .anyMatch(place -> place.isVacated() && !place.isGone());
    }

    /** Whether a row that a migration has left as it was still gets the same answer. */
    public boolean readsAlike(Table was, Table now) {
        return conditions().allMatch(condition -> condition.readsAlike(was, now));
    }
}
