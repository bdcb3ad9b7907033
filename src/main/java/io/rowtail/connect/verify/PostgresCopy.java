package io.rowtail.connect.verify;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;
import org.postgresql.util.ByteConverter;

/**
 * Reads a query's rows in the binary format of PostgreSQL's COPY. Unlike a cursor, that lets the server work while rows are
 * being read, and holds one row at a time however large they are. Each row is a message: a 16-bit count of fields, and each
 * field's 32-bit length and bytes. The first message has a header before its row, and the last has a count of -1.
 */
final class PostgresCopy {
    private static final int SIGNATURE_AND_FLAGS_BYTES = 15;
    /** PostgreSQL counts time from the year 2000. */
    private static final long EPOCH_MICROS = 946_684_800_000_000L;

    private PostgresCopy() {}

    /** Passes on the same array each time, with {@link Cells}. */
    static void read(Connection connection, String query, List<SinkColumn> columns, Consumer<@Nullable Object[]> rows)
            throws SQLException {
        CopyOut copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyOut("COPY (" + query + ") TO STDOUT (FORMAT binary)");
        @Nullable Object[] cells = new Object[columns.size()];
        byte[] row = copy.readFromCopy();
        int at = SIGNATURE_AND_FLAGS_BYTES + Integer.BYTES + ByteConverter.int4(row, SIGNATURE_AND_FLAGS_BYTES);
        for (; row != null; row = copy.readFromCopy(), at = 0) {
            if (ByteConverter.int2(row, at) < 0) {
                continue;
            }
            at += Short.BYTES;
            for (int i = 0; i < cells.length; i++) {
                int length = ByteConverter.int4(row, at);
                at += Integer.BYTES;
                cells[i] = length < 0 ? null : cell(columns.get(i).storage(), row, at, length);
                at += Math.max(0, length);
            }
            rows.accept(cells);
        }
    }

    private static Object cell(SinkColumn.Storage storage, byte[] row, int at, int length) {
        return switch (storage) {
            case BOOLEAN -> (long) row[at];
            case INTEGER ->
                length == Long.BYTES
                        ? ByteConverter.int8(row, at)
                        : length == Integer.BYTES ? ByteConverter.int4(row, at) : ByteConverter.int2(row, at);
            case FLOAT -> Cells.number(ByteConverter.float4(row, at));
            case DOUBLE -> Cells.number(ByteConverter.float8(row, at));
            case DECIMAL -> {
                Number number = ByteConverter.numeric(row, at, length);
                yield number instanceof BigDecimal finite ? Cells.number(finite) : number;
            }
            case TEXT, UNKNOWN -> new String(row, at, length, StandardCharsets.UTF_8);
            case JSONB -> new String(row, at + 1, length - 1, StandardCharsets.UTF_8); // After its version.
            case UUID -> new UUID(ByteConverter.int8(row, at), ByteConverter.int8(row, at + Long.BYTES)).toString();
            case BYTES -> Arrays.copyOfRange(row, at, at + length);
            case DATE ->
                new Moment(Moment.Kind.DATE, EPOCH_MICROS + ByteConverter.int4(row, at) * Moment.MICROS_PER_DAY);
            case TIME -> new Moment(Moment.Kind.TIME, ByteConverter.int8(row, at));
            case TIMESTAMP -> new Moment(Moment.Kind.TIMESTAMP, EPOCH_MICROS + ByteConverter.int8(row, at));
        };
    }
}
