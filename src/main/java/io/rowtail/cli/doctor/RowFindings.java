package io.rowtail.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.JsonText;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TypeHints;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Counts what the connector, or a sink, would stumble over in the rows of one definition of a table. */
final class RowFindings {
    /** Each with the words that follow a count. */
    enum Kind {
        UNDECLARED("do not fit the declared type"),
        MISFIT("are misfits"),
        COLLIDING("are keys in a second spelling, which could collide"),
        OUTGROWN("are wider than the column's former type, and a sink may round them"),
        NUL("hold NUL, which PostgreSQL refuses in text"),
        NULL_KEY("are NULL in a key"),
        ADJUSTED("are rounded, cut or taken for NULL"),
        TOO_LARGE("are too large for a record"),
        TOO_LARGE_TO_UPDATE("are too large for an update's record, which holds its row twice"),
        SAME_KEY("have the key of another row");

        final String words;

        Kind(String words) {
            this.words = words;
        }
    }

    /** @param first where the first is; empty if that is unknown or must not be shown */
    record Count(long rows, String first) {
        Count plus(Count later) {
            return new Count(rows + later.rows, first);
        }
    }

    /** What one column's values have shown. */
    static final class OfColumn {
        final TypedColumn typed;
        final Map<Kind, Count> counts = new EnumMap<>(Kind.class);
        /** The richer types that all of its values look like. */
        final List<ColumnType> hints;

        /** The type that the declaration names, if the column has not got it. */
        final @Nullable ColumnType declared;

        boolean hasValues;
        private final UnaryOperator<Value> mask;
        private final int place;
        private TypedColumn learned;

        private OfColumn(TypedColumn typed, Table table, Selection selection) {
            this.typed = typed;
            learned = typed;
            declared = typed.request().given() != null || typed.isAsDeclared()
                    ? null
                    : typed.request().preferred();
            place = table.indexOf(typed.column().name());
            mask = selection.mask(table, typed.column()).map(Mask::function).orElse(value -> value);
            hints = new ArrayList<>(TypeHints.candidates(typed));
        }
    }

    // Upper bounds on what JSON with a schema spends on a record, and on each field of a row, besides text and bytes.
    private static final int RECORD_BYTES = 5000;
    private static final int FIELD_BYTES = 300;

    final List<OfColumn> columns;
    final Map<Kind, Count> counts = new EnumMap<>(Kind.class);
    long rows;

    private final Table table;
    private final String database;
    private final long maxRowBytes;
    private final boolean showsRowid;
    private final boolean hasCustomKey;
    private final LongStream.Builder keyHashes = LongStream.builder();

    /** @param database what follows a rowid, to say where it is */
    RowFindings(Table table, List<TypedColumn> types, Selection selection, long maxRowBytes, String database) {
        this.table = table;
        this.database = database;
        this.maxRowBytes = maxRowBytes;
        columns = types.stream()
                .map(typed -> new OfColumn(typed, table, selection))
                .toList();
        hasCustomKey = selection.hasCustomKey(table);
        showsRowid = table.key().stream()
                .allMatch(key -> selection.sends(table, key)
                        && selection.mask(table, key).isEmpty());
    }

    void add(Row row) {
        if (!row.table().equals(table)) {
            throw new RowtailException(
                    "Table %s was altered while it was being read. Try again.".formatted(table.name()));
        }
        rows++;
        long bytes = 0;
        List<Object> key = new ArrayList<>();
        for (OfColumn column : columns) {
            Value value = column.mask.apply(row.values().get(column.place));
            boolean inKey = column.typed.request().inKey();
            if (!(value instanceof Value.Null)) {
                examine(column, value, row);
            } else if (inKey && column.typed.column().keyPosition() > 0) {
                count(column.counts, Kind.NULL_KEY, row);
            }
            // In JSON, bytes go as Base64.
            bytes += FIELD_BYTES
                    + (value instanceof Value.Text text
                            ? JsonText.escapedBytes(text.value())
                            : Value.size(value) * 4L / 3);
            if (inKey && hasCustomKey) {
                key.add(value instanceof Value.Null ? value : PlainType.unwrap(value));
            }
        }
        if (RECORD_BYTES + 2 * bytes > maxRowBytes) {
            count(counts, RECORD_BYTES + bytes > maxRowBytes ? Kind.TOO_LARGE : Kind.TOO_LARGE_TO_UPDATE, row);
        }
        if (hasCustomKey) {
            keyHashes.add(
                    UUID.nameUUIDFromBytes(Arrays.deepToString(key.toArray()).getBytes(UTF_8))
                            .getLeastSignificantBits());
        }
    }

    /** Call it after the last row of a database. */
    void finish() {
        long[] hashes = keyHashes.build().sorted().toArray();
        for (int i = 1; i < hashes.length; i++) {
            if (hashes[i] == hashes[i - 1]) {
                counts.merge(Kind.SAME_KEY, new Count(1, ""), Count::plus);
            }
        }
    }

    /** Adds the findings of another database. */
    RowFindings plus(RowFindings other) {
        rows += other.rows;
        other.counts.forEach((kind, count) -> counts.merge(kind, count, Count::plus));
        for (int i = 0; i < columns.size(); i++) {
            OfColumn own = columns.get(i);
            OfColumn more = other.columns.get(i);
            more.counts.forEach((kind, count) -> own.counts.merge(kind, count, Count::plus));
            own.hints.retainAll(more.hints);
            own.hasValues |= more.hasValues;
        }
        return this;
    }

    private void examine(OfColumn column, Value value, Row row) {
        if (column.learned.learns()) {
            column.learned = new TypedColumn(
                    column.typed.request(), column.learned.choice().learn(value));
        }
        TypedColumn typed = column.learned;
        Object fitted = typed.type().fit(value);
        switch (typed.judge(value, fitted)) {
            case ADJUSTED -> count(column.counts, Kind.ADJUSTED, row);
            case MISFIT -> count(column.counts, Kind.MISFIT, row);
            case MISSPELLED -> count(column.counts, Kind.COLLIDING, row);
            case OUTGROWN -> count(column.counts, Kind.OUTGROWN, row);
            case EXACT -> {}
        }
        if (fitted instanceof String text && text.indexOf('\0') >= 0) {
            count(column.counts, Kind.NUL, row);
        }
        if (!typed.type().isBlank(value)) {
            column.hasValues = true;
            column.hints.removeIf(hint -> !TypeHints.isLikely(hint, value));
            if (column.declared != null && !column.declared.holds(value)) {
                count(column.counts, Kind.UNDECLARED, row);
            }
        }
    }

    private void count(Map<Kind, Count> all, Kind kind, Row row) {
        String where = showsRowid && row.rowid().isPresent()
                ? " at rowid " + row.rowid().getAsLong()
                : "";
        all.merge(kind, new Count(1, where + database), Count::plus);
    }
}
