package io.rowtail.connect.record;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.TypeSettings.MisfitMode;
import io.rowtail.diff.Row;
import io.rowtail.mapping.ColumnType;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies {@code misfit.handling.mode} in one database: counts the misfits, logs each column's first, or stops. */
final class Misfits {
    private static final Logger LOG = LoggerFactory.getLogger(Misfits.class);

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

    /** Returns if the value may be sent, in its own type or as null. */
    void found(Row row, Column column, ColumnType type, boolean inKey) {
        if (mode == MisfitMode.FAIL || (areNulled() && inKey)) {
            throw new RowtailException(("%s has a value in %scolumn %s that does not fit its type, %s. Give the column "
                            + "another type in column.types, or set misfit.handling.mode to %s. The stream then goes "
                            + "on from this row.")
                    .formatted(
                            describe(row), inKey ? "key " : "", column.name(), type, inKey ? "keep" : "keep or null"));
        }
        if (count(row, column, false)) {
            LOG.warn(
                    "{} has a value in column {} that does not fit its type, {}. Such values are sent {}. Only a "
                            + "column's first is logged; column.types can give it another type.",
                    describe(row),
                    column.name(),
                    type,
                    areNulled() ? "as null, with a header" : "as text or bytes, which a typed sink may refuse");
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
