package io.rowtail.threephase.table;

import static java.util.Objects.requireNonNull;

import io.rowtail.RowtailException;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.schema.VirtualTable;
import io.rowtail.support.Sql;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts a table to the three-phase shape in one transaction. Its rows become stable. */
public final class Setup {
    private static final String OLD = "_rowtail_old";
    private static final Pattern QUOTED_BOOKKEEPING = Pattern.compile("(?i)\"(phase|deleted)\"(?!\\s*\\.)");

    private final SqlSession database;
    private final String name;
    private final String quoted;

    private Setup(SqlSession database, String name) {
        this.database = database;
        this.name = name;
        quoted = Sql.quote(name);
    }

    /** Registers the table. One that has the shape already keeps its definition and rows. */
    public static Statements run(SourceDatabase source, String name) {
        SqlSession database = source.database();
        try (Transaction transaction = database.write()) {
            Table table = find(database, name);
            if (!PhaseColumns.matches(table)) {
                new Setup(database, table.name()).convert(table);
                GuardTriggers.create(database, table.name());
            }
            source.register(new PhasedTable(database, find(database, name)));
            source.adopt();
            source.state(); // Refuses a replica.
            Statements statements =
                    Statements.of(requireNonNull(source.catalog().tables().get(table.name())));
            transaction.commit();
            return statements;
        }
    }

    private static Table find(SqlSession database, String name) {
        String condition = """
                name = ? COLLATE NOCASE AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_rowtail_*'
                AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')""";
        return PhasedCatalog.definitions(database, condition, name).stream()
                .findFirst()
                .orElseThrow(() -> new RowtailException(
                        "%s has no ordinary table named %s.".formatted(database.file(), Sql.quote(name))));
    }

    private void convert(Table table) {
        checkColumns(table);
        PhasedCatalog.refuseUniqueIndexes(database, name);
        checkForeignKeys();
        List<String> indexes = database.strings(
                "SELECT sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? COLLATE NOCASE AND sql NOT NULL",
                name);
        checkQuotes(table.sql());
        indexes.forEach(this::checkQuotes);
        checkFullText();
        // SQLite knows where in the text a column belongs.
        database.execute("ALTER TABLE " + quoted + " ADD COLUMN phase INTEGER NOT NULL DEFAULT 0");
        database.execute("ALTER TABLE " + quoted + " ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0");
        String definition = KeyClause.withPhase(find(database, name));
        moveAside();
        database.execute(definition);
        database.execute("INSERT OR ABORT INTO %1$s(%2$s, phase) SELECT %2$s, 2 FROM %3$s"
                .formatted(quoted, PhaseColumns.names(PhaseColumns.writable(table)), OLD));
        // The application now gives the keys, and needs this to keep from giving a deleted row's again.
        if (database.has("sqlite_sequence")) {
            database.update("UPDATE sqlite_sequence SET name = ? WHERE name = ?", List.of(name, OLD));
        }
        database.execute("DROP TABLE " + OLD);
        indexes.forEach(database::execute);
    }

    private void checkColumns(Table table) {
        if (table.key().isEmpty()) {
            throw refusal("has no primary key by which to match a row's versions", "Give it one");
        }
        for (Column column : table.columns()) {
            if (PhaseColumns.isBookkeeping(column)) {
                throw refusal("already has a column named " + column.name(), "Rename the column");
            }
        }
        String nulls = PhaseColumns.join(table.key(), "%s IS NULL", " OR ");
        FaultyRow.find(database, table, quoted + " WHERE " + nulls, List.of()).ifPresent(row -> {
            throw refusal("has a NULL in its primary key, in " + row, "Give that row a key");
        });
    }

    /** SQLite takes a word in double quotes for text only until there is a column of that name. */
    private void checkQuotes(String sql) {
        Matcher word = QUOTED_BOOKKEEPING.matcher(sql);
        if (word.find(sql.indexOf('('))) {
            throw refusal(
                    "or one of its indexes has %s in double quotes, which would come to mean the new column"
                            .formatted(word.group()),
                    "Write it in single quotes");
        }
    }

    /** Such an index reads the table by name, in an option that {@link #moveAside} does not see. */
    private void checkFullText() {
        List<VirtualTable> virtual = database.query(
                "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND rootpage = 0",
                List.of(),
                row -> VirtualTable.parse(row.getString(1), row.getString(2)));
        for (VirtualTable index : virtual) {
            if (index.option("content").filter(name::equalsIgnoreCase).isPresent()) {
                throw refusal(
                        "is the content of the full-text index %s, which would read a row's old versions"
                                .formatted(Sql.quote(index.name())),
                        "Drop that first");
            }
        }
    }

    /** A parent's key would no longer be unique, and a child's old versions would outlive its parent. */
    private void checkForeignKeys() {
        List<String> others = database.strings("""
                SELECT iif(t.name = ?1, k."table", t.name) FROM sqlite_schema AS t, pragma_foreign_key_list(t.name) AS k
                WHERE t.type = 'table' AND (t.name = ?1 OR k."table" = ?1 COLLATE NOCASE)""", name);
        if (!others.isEmpty()) {
            throw refusal(
                    "shares a foreign key with %s, which cannot hold while a row has several versions"
                            .formatted(Sql.quote(others.get(0))),
                    "Remove the foreign key");
        }
    }

    /** A rename rewrites the views and triggers that use the table, which shows which they are. */
    private void moveAside() {
        String dependants = "SELECT type || ' ' || name, sql FROM sqlite_schema WHERE type IN ('view', 'trigger')";
        SqlSession.RowReader<List<String>> reader = row -> List.of(row.getString(1), row.getString(2));
        List<List<String>> rewritten = new ArrayList<>(database.query(dependants, List.of(), reader));
        database.execute("ALTER TABLE " + quoted + " RENAME TO " + OLD);
        rewritten.removeAll(database.query(dependants, List.of(), reader));
        if (!rewritten.isEmpty()) {
            throw refusal(
                    "is used by the %s, which would take each version of a row for a row"
                            .formatted(rewritten.get(0).get(0)),
                    "Drop that first, and write it anew for the three phases");
        }
    }

    private RowtailException refusal(String problem, String remedy) {
        return new RowtailException(
                "Table %s %s. %s, or use WAL capture. Nothing was changed.".formatted(quoted, problem, remedy));
    }
}
