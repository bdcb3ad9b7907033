package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Locale;

/** What differs between the servers that a sink can write to. */
enum Dialect {
    POSTGRESQL(
            "\"",
            "42P01",
            "SET TIME ZONE 'UTC'",
            "convert_to(%s, 'UTF8')",
            "ALTER TABLE %1$s ALTER COLUMN %2$s TYPE %3$s USING %2$s::%3$s;"),
    MARIADB(
            "`",
            "42S02",
            "SET time_zone = '+00:00'",
            "CAST(CONVERT(%s USING utf8mb4) AS BINARY)",
            "ALTER TABLE %s MODIFY %s %s;");

    private static final int POSTGRESQL_NAME_BYTES = 63;

    /** The SQLSTATE for a table that does not exist. */
    final String noSuchTable;

    final String useUtc;
    /** Takes a text column, and gives its bytes, which no collation can confuse. */
    final String bytesOf;
    /** Takes a table, a column and a type. */
    final String retype;

    private final String quote;

    Dialect(String quote, String noSuchTable, String useUtc, String bytesOf, String retype) {
        this.quote = quote;
        this.noSuchTable = noSuchTable;
        this.useUtc = useUtc;
        this.bytesOf = bytesOf;
        this.retype = retype;
    }

    static Dialect of(String url) {
        if (url.startsWith("jdbc:postgresql:")) {
            return POSTGRESQL;
        }
        if (url.startsWith("jdbc:mariadb:")) {
            return MARIADB;
        }
        throw new RowtailException("The sink's connection.url must start with jdbc:postgresql: or jdbc:mariadb:.");
    }

    String quote(String name) {
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** A condition that holds for exactly this text, whatever the column's collation. */
    String isExactly(String column, String text) {
        String hex = HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
        return bytesOf.formatted(quote(column)) + " = "
                + (this == POSTGRESQL ? "decode('" + hex + "', 'hex')" : "x'" + hex + "'");
    }

    /** The name that the server keeps, when the sink gives it this one. */
    String stored(String name, boolean quoted) {
        if (this == MARIADB) {
            return name;
        }
        CharBuffer kept = CharBuffer.wrap(quoted ? name : name.toLowerCase(Locale.ROOT));
        StandardCharsets.UTF_8.newEncoder().encode(kept, ByteBuffer.allocate(POSTGRESQL_NAME_BYTES), true);
        return kept.flip().toString();
    }

    boolean isSameColumn(String name, String other) {
        return this == MARIADB ? name.equalsIgnoreCase(other) : name.equals(other);
    }

    /** Neither server keeps nanoseconds. PostgreSQL's driver rounds them, and MariaDB's cuts them off. */
    LocalDateTime stored(LocalDateTime time) {
        return time.plusNanos(this == POSTGRESQL ? 500 : 0).truncatedTo(ChronoUnit.MICROS);
    }
}
