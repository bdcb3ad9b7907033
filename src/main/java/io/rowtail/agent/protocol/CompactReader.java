package io.rowtail.agent.protocol;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.Change;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.format.Value;
import io.rowtail.format.ValueJson;
import io.rowtail.schema.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads one answer of a {@link CompactWriter}. */
public final class CompactReader {
    public record Page(List<Event> events, Messages.PageEnd end) {}

    private final JsonParser in;
    private final UnaryOperator<Table> shared;
    private final List<Table> tables = new ArrayList<>();
    private @Nullable Transaction transaction;

    /** The function gives equal tables one instance, from answer to answer. */
    public CompactReader(byte[] answer, UnaryOperator<Table> shared) throws IOException {
        this.shared = shared;
        in = Messages.JSON.createParser(answer);
    }

    public Page page() throws IOException {
        try (in) {
            List<Event> events = new ArrayList<>();
            while (in.nextToken() == JsonToken.START_ARRAY) {
                events.add(event());
            }
            return new Page(events, Messages.JSON.readValue(in, Messages.PageEnd.class));
        }
    }

    private Event event() throws IOException {
        Transaction current = transaction();
        int section = (int) number();
        long index = number();
        long order = number();
        long tableOrder = number();
        List<Event.Total> totals = totals();
        Change change = in.nextToken() == JsonToken.VALUE_TRUE
                ? new RowChange(row(), row(), row())
                : new SchemaChange(table(), table());
        in.nextToken();
        return new Event(current, change, section, index, order, tableOrder, totals);
    }

    private Transaction transaction() throws IOException {
        if (in.nextToken() == JsonToken.START_ARRAY) {
            String store = in.nextTextValue();
            transaction = new Transaction(
                    store == null ? requireNonNull(transaction).store() : UUID.fromString(store),
                    number(),
                    Transaction.Kind.valueOf(in.nextTextValue()),
                    number(),
                    number(),
                    number(),
                    number());
            in.nextToken();
        }
        return requireNonNull(transaction);
    }

    private @Nullable List<Event.Total> totals() throws IOException {
        if (in.nextToken() != JsonToken.START_ARRAY) {
            return null;
        }
        List<Event.Total> totals = new ArrayList<>(1);
        for (String table = in.nextTextValue(); table != null; table = in.nextTextValue()) {
            totals.add(new Event.Total(table, number()));
        }
        return totals;
    }

    private @Nullable Row row() throws IOException {
        if (in.nextToken() != JsonToken.START_ARRAY) {
            return null;
        }
        Table table = requireNonNull(table());
        OptionalLong rowid =
                in.nextToken() == JsonToken.VALUE_NULL ? OptionalLong.empty() : OptionalLong.of(in.getLongValue());
        Value[] values = new Value[table.columns().size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = ValueJson.read(in);
        }
        in.nextToken();
        return new Row(table, rowid, Arrays.asList(values));
    }

    private @Nullable Table table() throws IOException {
        JsonToken token = in.nextToken();
        if (token == JsonToken.START_OBJECT) {
            Table table = shared.apply(in.readValueAs(Table.class));
            tables.add(table);
            return table;
        }
        return token == JsonToken.VALUE_NULL ? null : tables.get(in.getIntValue());
    }

    private long number() throws IOException {
        in.nextToken();
        return in.getLongValue();
    }
}
