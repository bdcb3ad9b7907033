package io.rowtail.connect.record;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.TypeSettings.MisfitMode;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.mapping.TypedColumn.Verdict;
import io.rowtail.schema.Affinity;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import io.rowtail.typing.TypeRules;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies {@code misfit.handling.mode} in one database: counts the misfits, logs each column's first, or stops. */
final class Misfits {
    private static final Logger LOG = LoggerFactory.getLogger(Misfits.class);
    private static final Set<ColumnType> UUIDS =
            Set.of(PlainType.UUID, PlainType.UUID_LITTLE_ENDIAN, PlainType.UUID_TEXT);

    private final NamedDatabase database;
    private final RecordScope scope;
    private final MisfitMode mode;
    private final Set<List<Object>> logged = new HashSet<>();

    Misfits(NamedDatabase database, RecordScope scope) {
        this.database = database;
        this.scope = scope;
        mode = scope.typeSettings().misfits();
    }

    /** Whether null takes a misfit's place, so that no value changes a schema. */
    boolean areNulled() {
        return mode == MisfitMode.NULL;
    }

    /** Returns if a value that is not exact may be sent, and whether that must be in its own type or as null. */
    boolean found(Verdict verdict, Row row, TypedColumn typed, Value value) {
        if (verdict == Verdict.ADJUSTED) {
            scope.adjusted().increment();
            return false;
        }
        String found = "has a value in %scolumn %s"
                .formatted(typed.request().inKey() ? "key " : "", typed.column().name());
        String setting = TypeRules.SETTING + "=" + Selection.qualified(row.table(), typed.column());
        if (verdict == Verdict.OUTGROWN) {
            outgrown(row, typed, value, found, setting);
            return false;
        }
        String problem = "%s %s that %s its type, %s."
                .formatted(
                        describe(row),
                        found,
                        verdict == Verdict.MISSPELLED
                                ? "is spelled unlike other keys, and could be one of them in"
                                : "does not fit",
                        typed.type());
        if (typed.request().inKey() && couldCollide(verdict, typed, value)) {
            throw new RowtailException(
                    ("%s Set %s:string, or choose another key with %s. That changes the rows' keys, so drop the "
                                    + "sink's table and send it again with snapshot.request.id.")
                            .formatted(problem, setting, Selection.KEY_COLUMNS));
        }
        if (mode == MisfitMode.FAIL || (areNulled() && typed.request().inKey())) {
            throw new RowtailException(
                    ("%s Give the column another type in column.types, or set misfit.handling.mode to %s. The "
                                    + "stream then goes on from this row.%s")
                            .formatted(
                                    problem,
                                    typed.request().inKey() ? "keep" : "keep or null",
                                    typed.request().inKey() ? "" : newField(setting, value)));
        }
        if (count(row, typed.column(), false)) {
            LOG.warn(
                    "{} Such values are sent {}. Only a column's first is logged. column.types can give it another type.{}",
                    problem,
                    areNulled() ? "as null, with a header" : "as text or bytes, which a typed sink may refuse",
                    newField(setting, value));
        }
        return true;
    }

    private static String newField(String setting, Value value) {
        return " A sink or a schema registry that has the old type needs a new field for it, as in %s:%s as new_name."
                .formatted(setting, PlainType.isBinary(value) ? PlainType.BYTES : PlainType.STRING);
    }

    /**
     * Whether a key could be another row's even as the text that is stored. A sink casts text to a UUID, and an untyped
     * column can have a number both as such and as text.
     */
    private static boolean couldCollide(Verdict verdict, TypedColumn typed, Value value) {
        boolean isNumber = value instanceof Value.Int || value instanceof Value.Real;
        return verdict == Verdict.MISSPELLED
                || UUIDS.contains(typed.type())
                || (isNumber && typed.column().affinity() == Affinity.BLOB);
    }

    /** No schema can stop a sink from rounding, so only the user can say that it will not. */
    private void outgrown(Row row, TypedColumn typed, Value value, String found, String setting) {
        String message =
                ("%s %s that a sink may round, as the column was %s before a migration. Widen the sink's column, if "
                                + "it has one, and then set %s:%s.")
                        .formatted(describe(row), found, typed.choice().former(), setting, typed.widened());
        boolean inKey = typed.request().inKey();
        if (!areNulled() || inKey) {
            throw new RowtailException(
                    message + " The stream then goes on from this row." + (inKey ? "" : newField(setting, value)));
        }
        if (count(row, typed.column(), false)) {
            LOG.warn("{} Only a column's first is logged.", message);
        }
    }

    /** Returns if the record's key may change its schema to take the NULL. */
    void foundNullKey(Row row, Column column) {
        if (areNulled()) {
            throw new RowtailException(("%s has NULL in key column %s, which takes another schema. Choose another key "
                            + "with %s, or set misfit.handling.mode to keep. The stream then goes on from this row.")
                    .formatted(describe(row), column.name(), Selection.KEY_COLUMNS));
        }
    }

    void omitted(Row row, Column column) {
        if (count(row, column, true)) {
            LOG.warn(
                    "{} has a value in column {} that is too large for a record. Such values are sent as null, with a "
                            + "header. Only a column's first is logged.",
                    describe(row),
                    column.name());
        }
    }

    /** Names a row for the start of a sentence. The stream withholds the rowid where it is the value of a hidden column. */
    String describe(Row row) {
        Table table = row.table();
        String which = row.rowid().isEmpty()
                ? "A row"
                : "The row with rowid " + row.rowid().getAsLong();
        return "%s of table %s in %s".formatted(which, table.name(), database.file());
    }

    private boolean count(Row row, Column column, boolean tooLarge) {
        scope.misfits().increment();
        return logged.add(List.of(row.table().name(), column.name(), tooLarge));
    }
}
