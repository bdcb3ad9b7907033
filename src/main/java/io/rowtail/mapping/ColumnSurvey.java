package io.rowtail.mapping;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import io.rowtail.format.Value;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which of some types hold all of a column's values that it has been shown. */
@JsonAutoDetect(fieldVisibility = Visibility.ANY, isGetterVisibility = Visibility.NONE)
public final class ColumnSurvey {
    @JsonAutoDetect(fieldVisibility = Visibility.ANY)
    private static final class Candidate {
        ColumnType type = PlainType.STRING;
        boolean holds = true;
        /** What the keys have in common, up to the first that it does not hold. */
        Spelling spelling = Spelling.ANY;
    }

    String name = "";
    private boolean inKey;
    private TypeChoice mapping = TypeChoice.DECLARED;
    private final List<Candidate> candidates = new ArrayList<>();
    private final Set<TimeCount> units = EnumSet.noneOf(TimeCount.class);
    private boolean hasValues;

    /** @param types in order of preference */
    static ColumnSurvey of(String name, boolean inKey, TypeChoice mapping, List<ColumnType> types) {
        ColumnSurvey survey = new ColumnSurvey();
        survey.name = name;
        survey.inKey = inKey;
        survey.mapping = mapping;
        for (ColumnType type : types) {
            Candidate candidate = new Candidate();
            candidate.type = type;
            survey.candidates.add(candidate);
        }
        return survey;
    }

    public String name() {
        return name;
    }

    void add(Value value) {
        boolean takesBlanks = !inKey && mapping == TypeChoice.DECLARED;
        if (value instanceof Value.Null || (takesBlanks && PlainType.INT64.isBlank(value))) {
            return;
        }
        hasValues = true;
        TimeCount unit = TimeCount.evidentIn(value);
        if (unit != TimeCount.AUTO) {
            units.add(unit);
        }
        ColumnType holder = PlainType.BYTES;
        for (Candidate candidate : candidates) {
            if (candidate.holds && (inKey || !readAlike(holder, candidate.type, value))) {
                candidate.holds = holds(candidate, value) || (takesBlanks && candidate.type.isBlank(value));
                holder = candidate.holds ? candidate.type : holder;
            }
        }
    }

    /** Spares reading a time's text once for each unit. */
    private static boolean readAlike(ColumnType one, ColumnType other, Value value) {
        return value instanceof Value.Text
                && one instanceof TimeType a
                && other instanceof TimeType b
                && a.kind() == b.kind();
    }

    private boolean holds(Candidate candidate, Value value) {
        ColumnType type = candidate.type;
        if (mapping == TypeChoice.STORED && type == PlainType.BOOLEAN && value instanceof Value.Text) {
            return false;
        }
        if (!inKey) {
            return type.holds(value);
        }
        if (!type.fitsExactly(value)) {
            return false;
        }
        Spelling shared = candidate.spelling.and(Spelling.of(type, value));
        candidate.spelling = shared.exists() ? shared : candidate.spelling;
        return shared.exists() && type.holds(value) && (!(type instanceof TimeType time) || time.suitsKey(value));
    }

    boolean hasValues() {
        return hasValues;
    }

    /** The first of these types that holds every value. A unit of time must be evident, and the only one that is. */
    Optional<ColumnType> best(List<ColumnType> among) {
        return among.stream()
                .filter(type -> find(type).filter(candidate -> candidate.holds).isPresent())
                .filter(type -> !(type instanceof TimeType time)
                        || time.count() == TimeCount.AUTO
                        || units.equals(Set.of(time.count())))
                .findFirst();
    }

    /** The unit of time that the numbers show. Milliseconds of early 1970 look like seconds, but not the reverse. */
    TimeCount unit() {
        return units.contains(TimeCount.MILLIS)
                ? TimeCount.MILLIS
                : units.isEmpty() ? TimeCount.AUTO : TimeCount.SECONDS;
    }

    Spelling spelling(ColumnType type) {
        return find(type).map(candidate -> candidate.spelling).orElse(Spelling.ANY);
    }

    private Optional<Candidate> find(ColumnType type) {
        return candidates.stream()
                .filter(candidate -> candidate.type.equals(type))
                .findFirst();
    }
}
