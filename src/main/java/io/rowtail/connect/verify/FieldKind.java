package io.rowtail.connect.verify;

import java.util.Objects;
import org.apache.kafka.connect.data.Schema;

/** What a field of a record holds, and the type of a column for it in each server. */
enum FieldKind {
    INT32("integer", "int"),
    INT64("bigint", "bigint"),
    FLOAT64("double precision", "double"),
    DECIMAL("numeric", "decimal(65,%s)"),
    BOOLEAN("boolean", "boolean"),
    STRING("text", "longtext"),
    JSON("json", "json"),
    UUID("uuid", "varchar(36)"),
    BYTES("bytea", "longblob"),
    DATE("date", "date"),
    TIME("time", "time(6)"),
    TIMESTAMP("timestamp", "datetime(6)"),
    ZONED_TIMESTAMP("timestamptz", "datetime(6)");

    private final String inPostgres;
    private final String inMariaDb;

    FieldKind(String inPostgres, String inMariaDb) {
        this.inPostgres = inPostgres;
        this.inMariaDb = inMariaDb;
    }

    /** The sink knows nothing of the Iso types, and keeps them as text. */
    static FieldKind of(Schema schema) {
        String name = Objects.requireNonNullElse(schema.name(), "");
        return switch (name.substring(name.lastIndexOf('.') + 1)) {
            case "Decimal" -> DECIMAL;
            case "Json" -> JSON;
            case "Uuid" -> UUID;
            case "Date" -> DATE;
            case "Time", "MicroTime", "NanoTime" -> TIME;
            case "Timestamp", "MicroTimestamp", "NanoTimestamp" -> TIMESTAMP;
            case "ZonedTimestamp" -> ZONED_TIMESTAMP;
            default -> valueOf(schema.type().name());
        };
    }

    boolean isNumber() {
        return compareTo(BOOLEAN) <= 0;
    }

    String sqlType(Dialect dialect, int scale, boolean inKey) {
        String keyed = this == STRING
                ? "varchar(255) COLLATE utf8mb4_nopad_bin"
                : this == BYTES ? "varbinary(255)" : inMariaDb;
        return dialect.choose(inPostgres, inKey ? keyed : inMariaDb).replace("%s", Integer.toString(scale));
    }
}
