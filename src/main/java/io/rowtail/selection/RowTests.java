package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.schema.RowCondition;
import io.rowtail.schema.Table;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Applies row filters to the rows of one version of a table. */
final class RowTests {
    private static final System.Logger LOG = System.getLogger(RowTests.class.getName());

    private final Table table;
    private final RowFilter present;
    private final List<Column> key;
    private final Charset encoding;
    private final Predicate<Column> isOpen;
    private final IdentityHashMap<RowFilter, Predicate<List<Value>>> tests = new IdentityHashMap<>();

    /** @param isOpen whether the consumer may test a column */
    RowTests(Table table, Selection selection, Charset encoding, Predicate<Column> isOpen) {
        this.table = table;
        this.encoding = encoding;
        this.isOpen = isOpen;
        present = selection.filter(table.name());
        key = selection.keyColumns(table);
    }

    /** Throws if the filter does not fit, unless it may be meant for a later version. */
    boolean isInside(Row row, FilterChange change) {
        return test(present, change.isBehind()).test(row.values());
    }

    /** Whether the consumer is sure to have a row that is inside. */
    boolean wasAlwaysInside(Row row, FilterChange change) {
        return change.former().stream().allMatch(filter -> wasInside(row, filter));
    }

    /** For a row that is outside: what a delete shows of it, or null if the consumer cannot have it. */
    @Nullable
    Row toDelete(Row row, FilterChange change) {
        if (change.former().stream().noneMatch(filter -> wasInside(row, filter))) {
            return null;
        }
        if (!table.key().containsAll(key)
                && change.former().stream().anyMatch(filter -> !filter.imposed().equals(present.imposed()))) {
            throw new RowtailException(
                    ("The agent's row filter of %s has changed, and deletes keyed by %s would show rows"
                                    + " from outside it. Empty the sink's table, and reset the offsets or the subscription.")
                            .formatted(table.name(), Selection.KEY_COLUMNS));
        }
        List<Value> values = table.columns().stream()
                .map(column -> key.contains(column) ? row.get(column.name()) : Value.NULL)
                .toList();
        return new Row(table, row.rowid(), values);
    }

    /** A stream stops at a row on which its filter fails, so such a row has not been sent. */
    private boolean wasInside(Row row, RowFilter former) {
        try {
            return test(former, true).test(row.values());
        } catch (RowtailException e) {
            return false;
        }
    }

    /** A consumer's further condition. It is never tried on a row outside, as a failure would tell of that. */
    Predicate<List<Value>> within(RowCondition condition, Predicate<Column> isSent) {
        Predicate<List<Value>> further = condition.on(table, encoding, isSent);
        return values -> test(present, true).test(values) && further.test(values);
    }

    private Predicate<List<Value>> test(RowFilter filter, boolean mayMisfit) {
        Predicate<List<Value>> test = tests.computeIfAbsent(filter, this::compile);
        return mayMisfit && test instanceof Misfit ? values -> false : test;
    }

    private Predicate<List<Value>> compile(RowFilter filter) {
        List<Predicate<List<Value>>> parts = new ArrayList<>();
        try {
            filter.imposed().forEach(text -> parts.add(RowCondition.parse(text).on(table, encoding)));
            filter.own().forEach(text -> parts.add(RowCondition.parse(text).on(table, encoding, isOpen)));
        } catch (RowtailException e) {
            return new Misfit(
                    table,
                    String.valueOf(e.getMessage()),
                    parts.size() < filter.imposed().size());
        }
        Predicate<List<Value>> all = parts.stream().reduce(Predicate::and).orElse(values -> true);
        return values -> {
            try {
                return all.test(values);
            } catch (RowtailException e) {
                throw stop(table, String.valueOf(e.getMessage()), false);
            }
        };
    }

    /** It fails only at a row, since a new database runs through old migrations while it is empty. */
    private record Misfit(Table table, String reason, boolean isImposed) implements Predicate<List<Value>> {
        @Override
        public boolean test(List<Value> values) {
            throw stop(table, reason, isImposed);
        }
    }

    /** Only the agent's log gets the reason why its own filter fails, as that can name a hidden column. */
    static RowtailException stop(Table table, String reason, boolean isImposed) {
        String setting = RowFilter.PREFIX + table.name();
        if (isImposed) {
            LOG.log(System.Logger.Level.WARNING, () -> setting + ": " + reason);
        }
        return new RowtailException(
                "%s cannot be applied. %s Once it is changed, the stream goes on and nothing is lost."
                        .formatted(setting, isImposed ? "The agent's log says why." : reason));
    }
}
