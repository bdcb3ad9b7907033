package io.rowtail.cli;

import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import io.rowtail.capture.Transaction;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One JSON object for each change. */
final class JsonWriter implements ChangeWriter {
    private static final SerializableString TX = new SerializedString("tx");
    private static final SerializableString TABLE = new SerializedString("table");
    private static final SerializableString OP = new SerializedString("op");
    private static final SerializableString ROWID = new SerializedString("rowid");
    private static final SerializableString BEFORE = new SerializedString("before");
    private static final SerializableString AFTER = new SerializedString("after");
    private static final SerializableString SNAPSHOT = new SerializedString("snapshot");
    private static final SerializableString BLOB = new SerializedString("$blob");
    private static final SerializableString TEXT = new SerializedString("$text");
    private static final SerializableString INSERT = new SerializedString("insert");
    private static final SerializableString UPDATE = new SerializedString("update");
    private static final SerializableString DELETE = new SerializedString("delete");
    private static final byte[] DIGITS = {'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'
    };
    private static final int REMEMBERED_TABLES = 4096;

    private record Names(SerializableString table, List<? extends SerializableString> columns) {}

    private final JsonGenerator json;
    private final IdentityHashMap<Table, Names> names = new IdentityHashMap<>();
    private final byte[] hex = new byte[4096];

    JsonWriter(OutputStream out) {
        try {
            json = new JsonFactoryBuilder()
                    .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
                    .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
                    .rootValueSeparator((String) null)
                    .build()
                    .createGenerator(new BufferedOutputStream(out, 64 << 10));
        } catch (IOException e) {
            throw ChangeWriter.failure(e);
        }
    }

    @Override
    public void write(@Nullable String database, @Nullable Transaction transaction, RowChange change)
            throws IOException {
        json.writeStartObject();
        if (database != null) {
            json.writeStringField("db", database);
        }
        if (transaction != null) {
            json.writeFieldName(TX);
            json.writeNumber(transaction.number());
        }
        json.writeFieldName(TABLE);
        json.writeString(names(change.table()).table());
        json.writeFieldName(OP);
        json.writeString(change.before() == null ? INSERT : change.after() == null ? DELETE : UPDATE);
        json.writeFieldName(ROWID);
        if (change.row().rowid().isPresent()) {
            json.writeNumber(change.row().rowid().getAsLong());
        } else {
            json.writeNull();
        }
        writeRow(BEFORE, change.before());
        writeRow(AFTER, change.after());
        if (transaction != null && transaction.kind() == Transaction.Kind.SNAPSHOT) {
            json.writeFieldName(SNAPSHOT);
            json.writeBoolean(true);
        } else if (transaction != null && transaction.kind() == Transaction.Kind.CATCH_UP) {
            json.writeBooleanField("catchup", true);
        }
        json.writeEndObject();
        json.writeRaw('\n');
    }

    private void writeRow(SerializableString field, @Nullable Row row) throws IOException {
        json.writeFieldName(field);
        if (row == null) {
            json.writeNull();
            return;
        }
        json.writeStartObject();
        List<? extends SerializableString> columns = names(row.table()).columns();
        for (int i = 0; i < columns.size(); i++) {
            json.writeFieldName(columns.get(i));
            writeValue(row.values().get(i));
        }
        json.writeEndObject();
    }

    private void writeValue(Value value) throws IOException {
        if (value instanceof Value.Int integer) {
            json.writeNumber(integer.value());
        } else if (value instanceof Value.Text text) {
            json.writeString(text.value());
        } else if (value instanceof Value.Real real) {
            json.writeNumber(ChangeWriter.real(real.value()));
        } else if (value instanceof Value.Blob blob) {
            writeHex(BLOB, blob.bytes());
        } else if (value instanceof Value.InvalidText text) {
            writeHex(TEXT, text.bytes());
        } else {
            json.writeNull();
        }
    }

    /** Straight to bytes: by way of {@code HexFormat} and a string, blobs cost several times as much. */
    private void writeHex(SerializableString field, byte[] bytes) throws IOException {
        byte[] digits = 2 * bytes.length <= hex.length ? hex : new byte[2 * bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            digits[2 * i] = DIGITS[bytes[i] >> 4 & 0xf];
            digits[2 * i + 1] = DIGITS[bytes[i] & 0xf];
        }
        json.writeStartObject();
        json.writeFieldName(field);
        json.writeRawUTF8String(digits, 0, 2 * bytes.length);
        json.writeEndObject();
    }

    private Names names(Table table) {
        if (names.size() > REMEMBERED_TABLES) {
            names.clear();
        }
        return names.computeIfAbsent(
                table,
                key -> new Names(
                        new SerializedString(key.name()),
                        key.columns().stream()
                                .map(column -> new SerializedString(column.name()))
                                .toList()));
    }

    @Override
    public void flush() throws IOException {
        json.flush();
    }
}
