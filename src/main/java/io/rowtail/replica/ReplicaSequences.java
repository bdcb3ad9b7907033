package io.rowtail.replica;

import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.SchemaObject;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps {@code sqlite_sequence} as the source has it. SQLite raises a table's number at each row that is put, and
 * forgets it with a table that is rebuilt, so the source's is written last.
 */
final class ReplicaSequences {
    private final ReplicaConnection db;
    /** What the stream has said since it was opened, which starts with a snapshot. Empty where a number has gone. */
    private final Map<String, Optional<String>> numbers = new HashMap<>();

    private final Set<String> due = new HashSet<>();

    ReplicaSequences(ReplicaConnection db) {
        this.db = db;
    }

    void apply(RowChange change) {
        SchemaObject sequence = ObjectRows.object(change.row());
        numbers.put(sequence.name(), change.after() == null ? Optional.empty() : Optional.of(sequence.sql()));
        due.add(sequence.name());
    }

    /** The table is being written to, or defined. */
    void touch(String table) {
        if (numbers.containsKey(table)) {
            due.add(table);
        }
    }

    /** The table is missing if hidden columns have taken each AUTOINCREMENT out of the replica. */
    void write() throws SQLException {
        if (!due.isEmpty()
                && !db.pragma("table_info", "sqlite_sequence", row -> true).isEmpty()) {
            Map<String, String> present = db.map("SELECT name, seq FROM main.sqlite_sequence");
            // A table that is set aside takes its number along, and without AUTOINCREMENT leaves it behind.
            present.keySet().stream()
                    .filter(table -> table.startsWith(ReplicaTables.ASIDE))
                    .forEach(due::add);
            for (String table : due) {
                String number = numbers.getOrDefault(table, Optional.empty()).orElse(null);
                if (number == null) {
                    db.execute("DELETE FROM main.sqlite_sequence WHERE name = ?", table);
                } else if (!present.containsKey(table)) {
                    db.execute("INSERT INTO main.sqlite_sequence VALUES (?, ?)", table, Long.valueOf(number));
                } else if (!number.equals(present.get(table))) {
                    db.execute("UPDATE main.sqlite_sequence SET seq = ? WHERE name = ?", Long.valueOf(number), table);
                }
            }
        }
        due.clear();
    }
}
