package io.rowtail.cli.command;

import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseDiff;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.cli.output.ChangeWriter;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.contract.Contract;
import io.rowtail.diff.Change;
import io.rowtail.diff.ObjectRows;
import io.rowtail.diff.SchemaChange;
import io.rowtail.selection.Selection;
import io.rowtail.selection.WithheldNote;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "diff", description = "Print the changes that lead from one database to another.")
public final class DiffCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "OLD", description = "A database in any journal mode.")
    Path before = Path.of("");

    @Parameters(index = "1", paramLabel = "NEW", description = "Another, or a later copy of it.")
    Path after = Path.of("");

    @Mixin
    OutputOptions output = new OutputOptions();

    @Option(names = "--exit-code", description = "Exit with 1 if the databases differ, and with 2 on an error.")
    boolean exitCode;

    private boolean differ;

    @Override
    public Integer call() {
        if (exitCode) {
            StandardStreams.failWith(2);
        }
        output.check(
                query -> DatabaseSchema.check(
                        List.of(before, after), file -> DatabaseSchema.of(Databases.inspect(file)), false, query),
                true);
        ChangeFilter filter = output.filter(selection(), ChangeFilter.Purpose.SCHEMA);
        ChangeWriter writer = output.writer(StandardStreams.stdout());
        try {
            DatabaseDiff.run(
                    before,
                    after,
                    filter.withTables(filter.tables().and(table -> !ChangeFilter.isOfReplica(table))),
                    change -> print(change, writer));
        } finally {
            flush(writer);
        }
        return exitCode && differ ? 1 : 0;
    }

    /** The old database's names are the approved ones. If it has none, no hidden data can have moved, and the new one's are. */
    private Selection selection() {
        Selection plain = new Selection(output.selection.settings());
        if (!plain.hidesAnything() || !Databases.inspect(before).tables().isEmpty()) {
            return plain;
        }
        Selection ofNew = output.selection.selection(Contract.inMemory(), () -> List.of(after));
        ofNew.establish(List.of(), new WithheldNote(Map.of()));
        return ofNew;
    }

    private void print(Change change, ChangeWriter writer) {
        boolean isOfSchema = change instanceof SchemaChange || ObjectRows.isOfObject(change);
        differ |= !isOfSchema || output.concerns(change);
        try {
            if (!isOfSchema || output.showsSchemaChange(change, false)) {
                writer.write(null, null, change);
            }
        } catch (IOException e) {
            throw ChangeWriter.failure(e);
        }
    }

    private static void flush(ChangeWriter writer) {
        try {
            writer.flush();
        } catch (IOException e) {
            throw ChangeWriter.failure(e);
        }
    }
}
