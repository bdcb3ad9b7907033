package io.rowtail;

/** Puts names into SQL. */
public final class Sql {
    private Sql() {}

    /** The name as a quoted identifier, so that whatever it holds stays a name. */
    public static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
