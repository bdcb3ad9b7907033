package io.rowtail.connect.verify;

import io.rowtail.format.Bytes;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;
import org.postgresql.util.ByteConverter;

/**
 * Reads a query's rows in the binary format of PostgreSQL's COPY. Unlike a cursor, that lets the server work while rows are
 * being read, and holds one row at a time however large they are. Each row is a message: a 16-bit count of fields, and each
 * field's 32-bit length and bytes. The first message has a header before its row, and the last has a count of -1.
 */
final class PostgresCopy implements RowFile.RowCells {
    private static final int SIGNATURE_AND_FLAGS_BYTES = 15;
    /** PostgreSQL counts time from the year 2000. */
    private static final long EPOCH_MICROS = 946_684_800_000_000L;

    private final ComparedField[] fields;
    private byte[] row = {};
    private int next;

    PostgresCopy(List<ComparedField> fields) {
        this.fields = fields.toArray(ComparedField[]::new);
    }

    /** Returns how many rows it has added. */
    long read(Connection connection, String query, RowFile rows) throws SQLException {
        CopyOut copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyOut("COPY (" + query + ") TO STDOUT (FORMAT binary)");
        row = copy.readFromCopy();
        next = SIGNATURE_AND_FLAGS_BYTES + Integer.BYTES + Bytes.i32(row, SIGNATURE_AND_FLAGS_BYTES);
        for (; row != null; row = copy.readFromCopy(), next = 0) {
            if (ByteConverter.int2(row, next) >= 0) {
                next += Short.BYTES;
                rows.add(this, RowFile.SINK, true);
            }
        }
        return copy.getHandledRowCount();
    }

    @Override
    public void write(int index, CellBytes out) {
        int length = Bytes.i32(row, next);
        int at = next + Integer.BYTES;
        next = at + Math.max(0, length);
        SinkColumn column = fields[index].inSink;
        if (length < 0 || column == null) {
            out.add(null);
            return;
        }
        switch (column.storage()) {
            case BOOLEAN -> out.addWhole(row[at]);
            case INTEGER ->
                out.addWhole(
                        length == Long.BYTES
                                ? Bytes.i64(row, at)
                                : length == Integer.BYTES ? Bytes.i32(row, at) : ByteConverter.int2(row, at));
            case FLOAT -> out.addNumber(ByteConverter.float4(row, at));
            case DOUBLE -> out.addNumber(Double.longBitsToDouble(Bytes.i64(row, at)));
            case DECIMAL -> {
                Number number = ByteConverter.numeric(row, at, length);
                out.add(number instanceof BigDecimal finite ? Cells.number(finite) : number);
            }
            case TEXT, UNKNOWN -> writeText(fields[index], at, out);
            case JSONB -> writeText(fields[index], at + 1, out); // After its version.
            case UUID -> out.add(new UUID(Bytes.i64(row, at), Bytes.i64(row, at + Long.BYTES)).toString());
            case BYTES -> out.add(Arrays.copyOfRange(row, at, next));
            case DATE ->
                out.add(new Moment(column.storage(), EPOCH_MICROS + Bytes.i32(row, at) * Moment.MICROS_PER_DAY));
            case TIME -> out.add(new Moment(column.storage(), Bytes.i64(row, at)));
            case TIMESTAMP -> out.add(new Moment(column.storage(), EPOCH_MICROS + Bytes.i64(row, at)));
        }
    }

    private void writeText(ComparedField field, int at, CellBytes out) {
        if (field.kind == FieldKind.STRING) {
            out.addText(row, at, next - at);
        } else {
            out.add(field.common(new String(row, at, next - at, StandardCharsets.UTF_8)));
        }
    }
}
