package io.rowtail.cli;

import io.rowtail.capture.Databases;
import io.rowtail.diff.RowChange;
import io.rowtail.schema.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "diff", description = "Print the row changes that lead from one database to another.")
final class DiffCommand implements Runnable {
    @Parameters(index = "0", paramLabel = "OLD", description = "A database in any journal mode.")
    Path before = Path.of("");

    @Parameters(index = "1", paramLabel = "NEW", description = "Another, or a later copy of it.")
    Path after = Path.of("");

    @Mixin
    OutputOptions output = new OutputOptions();

    @Override
    public void run() {
        Predicate<Table> tables = output.tables(
                () -> Stream.of(before, after).map(Databases::inspect).toList());
        ChangeWriter writer = output.writer();
        try {
            Databases.diff(before, after, tables, change -> {
                try {
                    if (change instanceof RowChange rowChange) {
                        writer.write(null, null, rowChange);
                    }
                } catch (IOException e) {
                    throw ChangeWriter.failure(e);
                }
            });
        } finally {
            flush(writer);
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
