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
    POSTGRESQL,
    MARIADB;

    private static final int POSTGRESQL_NAME_BYTES = 63;

    static Dialect of(String url) {
        if (url.startsWith("jdbc:postgresql:")) {
            return POSTGRESQL;
        }
        if (url.startsWith("jdbc:mariadb:")) {
            return MARIADB;
        }
        throw new RowtailException("The sink's connection.url must start with jdbc:postgresql: or jdbc:mariadb:.");
    }

    /** What PostgreSQL takes, or else what MariaDB does. */
    String choose(String inPostgres, String inMariaDb) {
        return this == POSTGRESQL ? inPostgres : inMariaDb;
    }

    String quote(String name) {
        String quote = choose("\"", "`");
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** No collation can confuse the bytes of a text. */
    String bytesOf(String text) {
        return choose("convert_to(%s, 'UTF8')", "CAST(CONVERT(%s USING utf8mb4) AS BINARY)")
                .formatted(text);
    }

    /** Chooses exactly this tenant's rows, whatever the column's collation. The first condition can use the key's index. */
    String where(@Nullable String tenant) {
        if (tenant == null) {
            return "";
        }
        String column = quote(Names.DATABASE);
        String text = literal(tenant);
        return " WHERE %s = %s AND %s = %s".formatted(column, text, bytesOf(column), bytesOf(text));
    }

    /** No setting of the server changes how this is read. */
    String literal(String text) {
        return text.matches("[\\w./ -]*")
                ? "'" + text + "'"
                : choose("convert_from(decode('%s', 'hex'), 'UTF8')", "_utf8mb4 x'%s'")
                        .formatted(HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)));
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
