package io.rowtail.mapping;

import io.rowtail.schema.Column;
import io.rowtail.support.Names;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that decides a column's type, apart from its values.
 *
 * @param given the type that it gets whatever its values are, as long as its declaration stays
 * @param told whether a setting gives that type, which then outlasts declarations too
 */
public record ColumnRequest(
        Column column,
        boolean inKey,
        TypeChoice mapping,
        @Nullable ColumnType given,
        boolean told) {

    /**
     * The name of its entry in the contract. A key has one for each declaration, because a migration moves only its own
     * database's rows to new keys.
     */
    public String entry() {
        return Names.avro(column.name())
                + (inKey ? " key " + TypeChoice.keyDeclaration(column) : "")
                + (told ? " as " + given : "");
    }

    /** Whether an entry is this column's, as a key or not, with a type that no setting gave. */
    public boolean owns(String entry) {
        return entry.split(" key ", 2)[0].equals(Names.avro(column.name())) && !entry.contains(" as ");
    }

    /** The type that the declaration asks for. */
    public ColumnType preferred() {
        ColumnType first = mapping.candidates(column).get(0);
        return first instanceof TimeType time ? new TimeType(time.kind(), TimeCount.AUTO) : first;
    }

    public boolean isMetBy(@Nullable FieldChoice choice) {
        return choice != null && (inKey || told || choice.declared().contains(preferred()));
    }

    /** What to find out from the rows, unless they cannot change the choice. */
    public Optional<ColumnSurvey> question(@Nullable FieldChoice present) {
        List<ColumnType> types = candidates(present);
        ColumnType first = types.get(0);
        boolean isOpen = types.size() > 1 || present != null || (inKey && Spelling.matters(column, first));
        Stream<ColumnType> asked =
                Stream.concat(types.stream(), Stream.ofNullable(present).map(FieldChoice::type));
        return isOpen
                ? Optional.of(ColumnSurvey.of(
                        column.name(), inKey, mapping, asked.distinct().toList()))
                : Optional.empty();
    }

    /** Whether a column without values should follow another that is declared alike, as deleted_at follows created_at. */
    public boolean follows(@Nullable ColumnSurvey answer) {
        return given == null && answer != null && !answer.hasValues() && !inKey && preferred() instanceof TimeType;
    }

    /** Goes by the answer to the {@link #question}. For {@code compatible}, see {@link FieldChoice#retype}. */
    public FieldChoice choose(@Nullable FieldChoice present, @Nullable ColumnSurvey answer, boolean compatible) {
        ColumnType type = answer == null ? candidates(present).get(0) : best(present, answer);
        if (present != null) {
            boolean stillHolds =
                    answer != null && answer.best(List.of(present.type())).isPresent();
            return present.retype(preferred(), type, stillHolds, compatible);
        }
        Spelling spelling = answer == null ? Spelling.ANY : answer.spelling(type);
        return new FieldChoice(
                type, List.of(preferred()), null, inKey && Spelling.matters(column, type) ? spelling : null, false);
    }

    private ColumnType best(@Nullable FieldChoice present, ColumnSurvey answer) {
        if (present == null && given != null) {
            return given instanceof TimeType time ? time.orUnit(answer.unit()) : given;
        }
        boolean isUnknown = !answer.hasValues() && mapping.isUntyped(column);
        return isUnknown ? PlainType.STRING : answer.best(candidates(present)).orElse(PlainType.STRING);
    }

    private List<ColumnType> candidates(@Nullable FieldChoice present) {
        if (present != null || given == null) {
            return mapping.candidates(column);
        }
        return given instanceof TimeType time
                ? Stream.of(TimeCount.values())
                        .<ColumnType>map(time::orUnit)
                        .distinct()
                        .toList()
                : List.of(given);
    }
}
