package io.rowtail.connect.verify;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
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
        UUID,
        JSONB,
        BYTES,
        DATE,
        TIME,
        TIMESTAMP,
        UNKNOWN
    }

    static SinkColumn of(ResultSetMetaData table, int index) throws SQLException {
        String type = table.getColumnTypeName(index).toLowerCase(Locale.ROOT);
        Storage storage = switch (type.replace(" unsigned", "")) {
            case "bool" -> Storage.BOOLEAN;
            case "int2", "int4", "int8", "smallserial", "serial", "bigserial" -> Storage.INTEGER;
            case "boolean", "tinyint", "smallint", "mediumint", "int", "integer", "bigint" -> Storage.INTEGER;
            case "numeric", "decimal" -> Storage.DECIMAL;
            case "float4", "float" -> Storage.FLOAT;
            case "float8", "double" -> Storage.DOUBLE;
            case "varchar", "char", "tinytext", "text", "mediumtext", "longtext", "json" -> Storage.TEXT;
            case "uuid" -> Storage.UUID;
            case "jsonb" -> Storage.JSONB;
            case "bytea", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> Storage.BYTES;
            case "date" -> Storage.DATE;
            case "time" -> Storage.TIME;
            case "timestamp", "timestamptz", "datetime" -> Storage.TIMESTAMP;
            default -> Storage.UNKNOWN;
        };
        return new SinkColumn(
                table.getColumnName(index), type, storage, table.getPrecision(index), table.getScale(index));
    }

    /** One of the {@link Cells}, from MariaDB. */
    @Nullable
    Object read(ResultSet row, int index) throws SQLException {
        if (row.getObject(index) == null) {
            return null;
        }
        return switch (storage) {
            case BOOLEAN, INTEGER -> row.getLong(index);
            case FLOAT -> Cells.number(row.getFloat(index));
            case DOUBLE -> Cells.number(row.getDouble(index));
            case DECIMAL -> Cells.number(row.getBigDecimal(index));
            case TEXT, UUID, JSONB, UNKNOWN -> row.getString(index);
            case BYTES -> row.getBytes(index);
            case TIME -> Moment.of(storage, Instant.EPOCH.plus(row.getObject(index, Duration.class)));
            case DATE, TIMESTAMP ->
                Moment.of(storage, row.getObject(index, LocalDateTime.class).toInstant(ZoneOffset.UTC));
        };
    }

    /** The greatest magnitude that an integer or a decimal column holds. */
    double largest() {
        return switch (type) {
            case "bool" -> 1;
            case "boolean", "tinyint" -> 0x1p7;
            case "int2", "smallserial", "smallint" -> 0x1p15;
            case "mediumint" -> 0x1p23;
            case "int4", "serial", "int", "integer" -> 0x1p31;
            default -> storage == Storage.DECIMAL && precision > 0 ? Math.pow(10, precision - scale) : Double.MAX_VALUE;
        };
    }
}
