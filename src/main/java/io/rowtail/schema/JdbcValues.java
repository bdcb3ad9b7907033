package io.rowtail.schema;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.support.Sql;
import java.nio.charset.Charset;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/**
 * Passes values through JDBC unaltered. The driver repairs text that is not valid Unicode, so text travels as its
 * bytes, and the storage class beside it.
 */
public record JdbcValues(Charset encoding) {
    /** Stands for one value in a statement. */
    public static final String PARAMETER = "coalesce(CAST(? AS TEXT), ?)";

    public static String parameters(int count) {
        return String.join(", ", Collections.nCopies(count, PARAMETER));
    }

    /** The result columns that {@link #read} expects. */
    public static String select(List<Column> columns) {
        return columns.stream().map(column -> select(Sql.quote(column.name()))).collect(joining(", "));
    }

    public static String select(String expression) {
        return "octet_length(%1$s), unicode(typeof(%1$s)), %1$s".formatted(expression);
    }

    public static RowtailException tooLarge(String place) {
        return new RowtailException(
                "A row passes %d bytes, a sixteenth of the heap, at %s. Raise Java's -Xmx; nothing is skipped."
                        .formatted(Layout.MAX_ROW_BYTES, place));
    }

    public List<Value> read(ResultSet row, Supplier<String> rowName) throws SQLException {
        ResultSetMetaData columns = row.getMetaData();
        List<Value> values = new ArrayList<>();
        long bytes = 0;
        for (int i = 3; i <= columns.getColumnCount(); i += 3) {
            bytes += row.getLong(i - 2);
            if (bytes > Layout.MAX_ROW_BYTES) {
                throw tooLarge("column %s of table %s, in %s"
                        .formatted(columns.getColumnName(i), columns.getTableName(i), rowName.get()));
            }
            values.add(
                    switch (row.getInt(i - 1)) {
                        case 'i' -> new Value.Int(row.getLong(i));
                        case 'r' -> new Value.Real(row.getDouble(i));
                        case 't' -> text(row.getBytes(i));
                        case 'b' -> new Value.Blob(row.getBytes(i));
                        default -> Value.NULL;
                    });
        }
        return values;
    }

    /** Fills one {@link #PARAMETER}, and returns how many JDBC parameters that took. */
    public int bind(PreparedStatement statement, int index, Value value) throws SQLException {
        statement.setObject(index, null);
        statement.setObject(index + 1, null);
        byte[] bytes = Value.bytes(value, encoding);
        if (bytes != null) {
            statement.setBytes(value instanceof Value.Blob ? index + 1 : index, bytes);
        } else if (value instanceof Value.Int integer) {
            statement.setLong(index + 1, integer.value());
        } else if (value instanceof Value.Real real) {
            statement.setDouble(index + 1, real.value());
        }
        return 2;
    }

    private Value text(byte[] bytes) {
        return Value.text(bytes, 0, bytes.length, encoding);
    }
}
