package io.rowtail.agent.protocol;

import com.fasterxml.jackson.core.JsonGenerator;
import io.rowtail.capture.Event;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SchemaChange;
import io.rowtail.format.ValueJson;
import io.rowtail.schema.Column;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The documented format of changes: JSON Lines, each of which can be understood and acknowledged by itself. */
public final class ChangeLines {
    private ChangeLines() {}

    public static void write(List<Event> events, OutputStream stream) throws IOException {
        JsonGenerator out = Messages.JSON.createGenerator(stream).setRootValueSeparator(null);
        for (Event event : events) {
            out.writeStartObject();
            out.writeNumberField("tx", event.transaction().number());
            out.writeStringField("kind", word(event.transaction().kind()));
            out.writeStringField("table", event.change().table().name());
            if (event.change() instanceof RowChange change) {
                out.writeStringField("op", word(change.operation()));
                out.writeFieldName("rowid");
                ValueJson.writeRowid(change.row().rowid(), out);
                writeRow("before", change.before(), out);
                writeRow("after", change.after(), out);
            } else if (event.change() instanceof SchemaChange change) {
                out.writeStringField("op", "schema");
                out.writeObjectField("before", change.before());
                out.writeObjectField("after", change.after());
            }
            out.writeBooleanField("last", event.last());
            out.writeStringField("position", PositionText.format(event.position()));
            out.writeEndObject();
            out.writeRaw('\n');
        }
        out.close();
    }

    /** As the mapper would write it, but setting that up for each field costs more than the row. */
    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static void writeRow(String field, @Nullable Row row, JsonGenerator out) throws IOException {
        if (row == null) {
            out.writeNullField(field);
            return;
        }
        out.writeObjectFieldStart(field);
        List<Column> columns = row.table().columns();
        for (int i = 0; i < columns.size(); i++) {
            out.writeFieldName(columns.get(i).name());
            ValueJson.write(row.values().get(i), out);
        }
        out.writeEndObject();
    }
}
