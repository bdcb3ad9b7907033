package io.rowtail.threephase.table;

import io.rowtail.RowtailException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Rowtail's own table in the database, which changes in the same transactions as the rows that it describes. It holds
 * named sections of names and values.
 */
public record Ledger(SqlSession database) {
    public static final String TABLE = "_rowtail_ledger";

    /** With a reader's name, the section that holds its notes. */
    public static final String NOTES_OF = "notes of ";

    public boolean exists() {
        return database.has(TABLE);
    }

    void create() {
        database.execute("CREATE TABLE " + TABLE
                + "(section TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (section, name)) WITHOUT ROWID");
    }

    /** In the order of the names. */
    public Map<String, String> get(String section) {
        Map<String, String> entries = new TreeMap<>();
        database.query(
                        "SELECT name, value FROM " + TABLE + " WHERE section = ?",
                        List.of(section),
                        row -> Map.entry(row.getString(1), row.getString(2)))
                .forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
        return entries;
    }

    public void put(String section, Map<String, ?> entries) {
        entries.forEach((name, value) -> database.update(
                "REPLACE INTO " + TABLE + " VALUES (?, ?, ?)", List.of(section, name, value.toString())));
    }

    public void replace(String section, Map<String, ?> entries) {
        database.update("DELETE FROM " + TABLE + " WHERE section = ?", List.of(section));
        put(section, entries);
    }

    public RowtailException damaged(Exception cause) {
        return new RowtailException(
                "The table %s in %s is damaged. Drop it, and start every consumer from a new checkpoint or snapshot."
                        .formatted(TABLE, database.file()),
                cause);
    }
}
