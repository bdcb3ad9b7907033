package io.rowtail.schema;

/**
 * A part of a database's schema that has no rows of its own.
 *
 * @param table the table or view that an index or trigger is on; otherwise the object's own name
 * @param sql the statement that makes it
 */
public record SchemaObject(Type type, String name, String table, String sql) {
    /** Stored and sent by name. In the order in which they can be created. */
    public enum Type {
        /** A value in the file's header, such as {@code user_version}. */
        PRAGMA,
        /** Says only that a table is sent, where that can change without a migration of its own. */
        TABLE,
        /** One whose shadow tables are sent as they are, if at all. */
        VIRTUAL_TABLE,
        /** A full-text index of another table, whose shadow tables are not sent, so that the reader has to build it. */
        SEARCH_INDEX,
        INDEX,
        VIEW,
        TRIGGER,
        /** For a mirror: a table's number in {@code sqlite_sequence}, which stands in place of a statement. */
        SEQUENCE,
        /**
         * For a mirror, and for one transaction: the table's change is an {@link Alteration}. Its rows are not sent for
         * that, and any that are sent have the new columns before and after.
         */
        ALTERATION
    }

    public static final String ENCODING = "encoding";

    public static SchemaObject pragma(String name, Object value) {
        return new SchemaObject(Type.PRAGMA, name, name, "PRAGMA %s = %s".formatted(name, value));
    }

    public static SchemaObject sequence(String table, long number) {
        return new SchemaObject(Type.SEQUENCE, table, table, Long.toString(number));
    }

    /** For the table that has this name afterwards. */
    public static SchemaObject alteration(String table) {
        return new SchemaObject(Type.ALTERATION, table, table, "");
    }

    /** What stays the same while the object is altered. It sorts by type. */
    public String key() {
        return key(type, name);
    }

    @SuppressWarnings("EnumOrdinal")
    public static String key(Type type, String name) {
        return type.ordinal() + name;
    }
}
