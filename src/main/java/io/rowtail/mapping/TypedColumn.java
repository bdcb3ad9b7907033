package io.rowtail.mapping;

import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import org.jspecify.annotations.Nullable;

/** A column with its type. It judges the values that do not simply fit, for the connector and for the doctor alike. */
public record TypedColumn(ColumnRequest request, FieldChoice choice) {
    public enum Verdict {
        EXACT,
        /** It is rounded, cut or taken for NULL, as other databases do on assignment. */
        ADJUSTED,
        MISFIT,
        /** A key in a second spelling, which may be another row's key once it is converted. */
        MISSPELLED,
        /** A sink whose column was made before a migration would round it. */
        OUTGROWN
    }

    public Column column() {
        return request.column();
    }

    public ColumnType type() {
        return choice.type();
    }

    /** False if the values, or an earlier declaration, have ruled out the type that the declaration names. */
    public boolean isAsDeclared() {
        ColumnType preferred = request.preferred();
        if (preferred instanceof TimeType declared && type() instanceof TimeType time) {
            return (declared.kind() == TimeType.Kind.DATE) == (time.kind() == TimeType.Kind.DATE);
        }
        return preferred.equals(type()) || request.mapping().isUntyped(column());
    }

    /** The type that takes all that the column can have since a migration. */
    public ColumnType widened() {
        return type().equals(choice.former())
                ? choice.declared().get(choice.declared().size() - 1)
                : type();
    }

    /** Whether a value can have more to {@linkplain FieldChoice#learn teach}. */
    public boolean learns() {
        return choice.spelling() != null
                || choice.borrowed()
                || (type() instanceof TimeType time && time.count() == TimeCount.AUTO);
    }

    /** Of a value that is not NULL, given what the type's conversion makes of it. */
    public Verdict judge(Value value, @Nullable Object fitted) {
        ColumnType former = choice.former();
        if (former != null && fitted != null && !former.holds(value) && !former.fitsExactly(value)) {
            return Verdict.OUTGROWN;
        }
        if (fitted == null || fitted instanceof ColumnType.Inexact) {
            boolean blank = request.mapping() == TypeChoice.DECLARED && type().isBlank(value);
            // A key that lost something could be another row's key too.
            return request.inKey() || (fitted == null && !blank) ? Verdict.MISFIT : Verdict.ADJUSTED;
        }
        Spelling spelling = choice.spelling();
        if (spelling != null && !spelling.and(Spelling.of(type(), value)).exists()) {
            return Verdict.MISSPELLED;
        }
        // Unless the user says so, text such as 007 is no number.
        boolean isCode = fitted instanceof Number
                && value instanceof Value.Text text
                && type() instanceof PlainType
                && !request.told()
                && !Spelling.isPlainNumber(text.value());
        return isCode ? Verdict.MISFIT : Verdict.EXACT;
    }
}
