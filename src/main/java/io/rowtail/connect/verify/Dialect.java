package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.support.Names;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What differs between the servers that a sink can write to. */
enum Dialect {
    POSTGRESQL(
            "\"",
            "42P01",
            "SET row_security = off",
            "convert_from(decode('%s', 'hex'), 'UTF8')",
            "convert_to(%s, 'UTF8')",
            "ALTER TABLE %1$s ALTER COLUMN %2$s TYPE %3$s USING %2$s::%3$s;"),
    MARIADB(
            "`",
            "42S02",
            "SET time_zone = '+00:00'",
            "_utf8mb4 x'%s'",
            "CAST(CONVERT(%s USING utf8mb4) AS BINARY)",
            "ALTER TABLE %s MODIFY %s %s;");

    private static final int POSTGRESQL_NAME_BYTES = 63;

    /** The SQLSTATE for a table that does not exist. */
    final String noSuchTable;

    /** Has a session see every row or fail, and see times in UTC. */
    final String setUp;
    /** Takes the hexadecimal digits of UTF-8, and gives the text. */
    private final String textOf;
    /** Takes a text column, and gives its bytes, which no collation can confuse. */
    final String bytesOf;
    /** Takes a table, a column and a type. */
    final String retype;

    private final String quote;

    Dialect(String quote, String noSuchTable, String setUp, String textOf, String bytesOf, String retype) {
        this.quote = quote;
        this.noSuchTable = noSuchTable;
        this.setUp = setUp;
        this.textOf = textOf;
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

    /** Chooses exactly this tenant's rows, whatever the column's collation. The first condition can use the key's index. */
    String where(@Nullable String tenant) {
        if (tenant == null) {
            return "";
        }
        String column = quote(Names.DATABASE);
        String text = literal(tenant);
        return " WHERE %s = %s AND %s = %s".formatted(column, text, bytesOf.formatted(column), bytesOf.formatted(text));
    }

    /** No setting of the server changes how this is read. */
    String literal(String text) {
        return text.matches("[\\w./ -]*")
                ? "'" + text + "'"
                : textOf.formatted(HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)));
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
}
