package io.rowtail.support;

/** Names as SQL writes and compares them. */
public final class Sql {
    private Sql() {}

    /** The name as a quoted identifier, so that whatever it holds stays a name. */
    public static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** Equal for names that SQLite takes for the same, which ignores the case of ASCII letters only. */
    public static String foldCase(String name) {
        StringBuilder folded = new StringBuilder(name.length());
        name.chars().forEach(c -> folded.append((char) (c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c)));
        return folded.toString();
    }
}
