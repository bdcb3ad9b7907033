package io.rowtail.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Fits SQLite's names, which may hold anything, into narrower alphabets. A character that is not allowed becomes
 * {@code _uXXXX}, as does an underscore that looks like the start of such an escape. So different names stay
 * different, and the result does not depend on which other names exist.
 */
public final class Names {
    /** The field that holds the rowid where it is part of the key. */
    public static final String ROWID = "_rowid_";

    /** The field that names the database where one topic has several. */
    public static final String DATABASE = "_db";

    private static final int MAX_TOPIC_LENGTH = 249;
    private static final String LOOKS_ESCAPED = "_(?=u[0-9a-f]{4})|";
    // Kafka refuses a topic that differs from another only in '.' against '_', so a table's dots are escaped.
    private static final Pattern NOT_IN_TABLE = Pattern.compile(LOOKS_ESCAPED + "[^A-Za-z0-9_-]");
    private static final Pattern NOT_IN_PATH = Pattern.compile(LOOKS_ESCAPED + "^\\.|[^A-Za-z0-9._-]");
    private static final Pattern NOT_IN_DATABASE = Pattern.compile("\\.(?=[^.]*\\.)|" + NOT_IN_PATH.pattern());
    private static final Pattern NOT_IN_AVRO = Pattern.compile(LOOKS_ESCAPED + "^[0-9]|[^A-Za-z0-9_]");
    private static final Pattern NOT_ALPHANUMERIC = Pattern.compile("^[0-9]|[^A-Za-z0-9]");

    private Names() {}

    /** A table's topic, below a prefix that is legal in a topic's name. */
    public static String topic(String prefix, String delimiter, String table) {
        return shorten(prefix + delimiter + escape(table, NOT_IN_TABLE));
    }

    /** The prefix of one database's own topics. Only its last dot stays, or a.b.db would collide with a_b.db. */
    public static String databasePrefix(String prefix, String delimiter, String database) {
        return prefix + delimiter + escape(database, NOT_IN_DATABASE);
    }

    /** Whether Kafka refuses to have both topics. */
    public static boolean collide(String topic, String other) {
        return topic.replace('.', '_').equals(other.replace('.', '_'));
    }

    /** A path or any other text as one file name. */
    public static String flatten(String path) {
        return shorten(escape(path, NOT_IN_PATH));
    }

    /** Tells texts apart without showing them. It is in stored files and their names, so it never changes. */
    public static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }

    /** A legal Avro name, unchanged if it was one. */
    public static String avro(String name) {
        return escape(name, NOT_IN_AVRO);
    }

    /** A legal Avro name in which every underscore is escaped as well, as in Debezium's {@code avro_unicode}. */
    public static String avroUnicode(String name) {
        return escape(name, NOT_ALPHANUMERIC);
    }

    private static String escape(String name, Pattern illegal) {
        // SQLite allows the empty name but no NUL in a name, which leaves that escape free.
        return illegal.matcher(name.isEmpty() ? "\0" : name).replaceAll(match -> {
            StringBuilder escaped = new StringBuilder();
            match.group()
                    .chars()
                    .forEach(c -> escaped.append("_u").append(HexFormat.of().toHexDigits((char) c)));
            return escaped.toString();
        });
    }

    private static String shorten(String name) {
        if (name.length() <= MAX_TOPIC_LENGTH) {
            return name;
        }
        String digest = "-" + digest(name);
        return name.substring(0, MAX_TOPIC_LENGTH - digest.length()) + digest;
    }
}
