package io.rowtail.cli.command;

import io.rowtail.cli.output.Terminal;
import io.rowtail.threephase.ThreePhase;
import io.rowtail.threephase.table.Statements;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "three-phase",
        description = "Replicate three-phase tables through changeset files. Writes to the database.")
public final class ThreePhaseCommand {
    private static final String DATABASE = "The application's database.";

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Command(description = "Convert and register a table, keeping its rows, and print the application's statements.")
    void setup(
            @Parameters(paramLabel = "DB", description = DATABASE) Path database,
            @Parameters(paramLabel = "TABLE", description = "A table with a primary key.") String table) {
        Statements statements = ThreePhase.setup(database, table);
        print("""
                -- Insert or update. Always give the key: SQLite no longer assigns one.
                %s

                -- Delete
                %s

                -- Read one row
                %s

                -- Read all rows
                %s
                """.formatted(statements.upsert(), statements.delete(), statements.read(), statements.readAll())
                .strip());
    }

    @Command(description = "Write what has changed in all three-phase tables as the next numbered file.")
    void changeset(
            @Parameters(paramLabel = "DB", description = DATABASE) Path database,
            @Parameters(paramLabel = "DIR", description = "Where the changesets go; created if need be.")
                    Path directory)
            throws InterruptedException {
        List<Path> files = new ArrayList<>();
        ThreePhase.changeset(database, directory, file -> {
            files.add(file);
            print("wrote " + file);
        });
        if (files.isEmpty()) {
            print("nothing has changed");
        }
    }

    @Command(description = "Compact the database and copy it as a replica. Other consumers then need a checkpoint too.")
    void checkpoint(
            @Parameters(paramLabel = "DB", description = DATABASE) Path database,
            @Parameters(paramLabel = "FILE", description = "A new file, or an older replica to replace.") Path file) {
        report(file, ThreePhase.checkpoint(database, file));
    }

    @Command(description = "Apply each new changeset to a replica.")
    void apply(
            @Parameters(paramLabel = "REPLICA", description = "A file that checkpoint wrote.") Path replica,
            @Parameters(paramLabel = "DIR", description = "Where the changesets are.") Path directory) {
        report(replica, ThreePhase.apply(replica, directory, file -> print("applied " + file)));
    }

    private void report(Path replica, long number) {
        print(replica + " is at number " + number);
    }

    /** Statements must be exact in a file, and their names inert on a terminal. */
    private void print(String text) {
        boolean terminal = Boolean.getBoolean("rowtail.terminal.stdout");
        for (String line : text.split("\n", -1)) {
            spec.commandLine().getOut().println(terminal ? Terminal.printable(line) : line);
        }
    }
}
