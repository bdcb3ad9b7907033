package io.rowtail.connect.verify;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A column of the sink's table.
 *
 * @param type as the server names it
 * @param precision the most characters or digits that it holds; not positive if there is no limit
 * @param scale its digits after the point, of a number or of a second
 */
record SinkColumn(String name, String type, Storage storage, int precision, int scale) {
    enum Storage {
        BOOLEAN,
        INTEGER,
        DECIMAL,
        FLOAT,
        DOUBLE,
        TEXT,
        JSONB,
        BYTES,
        DATE,
        TIME,
        TIMESTAMP,
        INSTANT,
        UNKNOWN
    }

    static SinkColumn of(ResultSetMetaData table, int index) throws SQLException {
        String type = table.getColumnTypeName(index).toLowerCase(Locale.ROOT);
        Storage storage = switch (type.replace(" unsigned", "")) {
            case "bool" -> Storage.BOOLEAN;
            case "int2", "int4", "int8", "smallserial", "serial", "bigserial" -> Storage.INTEGER;
            case "bit", "boolean", "tinyint", "smallint", "mediumint", "int", "integer", "bigint" -> Storage.INTEGER;
            case "numeric", "decimal" -> Storage.DECIMAL;
            case "float4", "float" -> Storage.FLOAT;
            case "float8", "double" -> Storage.DOUBLE;
            case "varchar", "char", "tinytext", "text", "mediumtext", "longtext", "json", "uuid" -> Storage.TEXT;
            case "jsonb" -> Storage.JSONB;
            case "bytea", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> Storage.BYTES;
            case "date" -> Storage.DATE;
            case "time" -> Storage.TIME;
            case "timestamp", "datetime" -> Storage.TIMESTAMP;
            case "timestamptz" -> Storage.INSTANT;
            default -> Storage.UNKNOWN;
        };
        return new SinkColumn(
                table.getColumnName(index), type, storage, table.getPrecision(index), table.getScale(index));
    }

    /** See {@link Cells}. */
    @Nullable
    Object read(ResultSet row, int index) throws SQLException {
        Object cell = switch (storage) {
            case BOOLEAN -> row.getBoolean(index) ? 1L : 0L;
            case INTEGER -> row.getLong(index);
            case FLOAT -> Cells.number(row.getFloat(index));
            case DOUBLE -> Cells.number(row.getDouble(index));
            case DECIMAL -> row.getObject(index);
            case TEXT, JSONB, UNKNOWN -> row.getString(index);
            case BYTES -> row.getBytes(index);
            case DATE -> row.getObject(index, LocalDate.class);
            case TIME -> row.getObject(index, LocalTime.class);
            case TIMESTAMP -> row.getObject(index, LocalDateTime.class);
            case INSTANT -> row.getObject(index, OffsetDateTime.class);
        };
        if (row.wasNull()) {
            return null;
        }
        if (cell instanceof OffsetDateTime time) {
            // PostgreSQL's infinities come as the extremes, which have no other offset.
            return time.equals(OffsetDateTime.MAX) || time.equals(OffsetDateTime.MIN)
                    ? time.toLocalDateTime()
                    : time.withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime();
        }
        return cell instanceof BigDecimal number ? Cells.number(number) : cell;
    }

    /** The greatest magnitude that an integer or a decimal column holds. */
    double largest() {
        return switch (type) {
            case "bool", "bit" -> 1;
            case "boolean", "tinyint" -> 0x1p7;
            case "int2", "smallserial", "smallint" -> 0x1p15;
            case "mediumint" -> 0x1p23;
            case "int4", "serial", "int", "integer" -> 0x1p31;
            default -> storage == Storage.DECIMAL && precision > 0 ? Math.pow(10, precision - scale) : Double.MAX_VALUE;
        };
    }
}
