package io.rowtail.cli.output;

import io.rowtail.RowtailException;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.store.StoreRemoval;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** What the commands share: their standard output, and how they refuse bad usage. */
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    /** Exits with 2 and the usage, unless the condition is met. */
    protected final void require(boolean condition, String otherwise) {
        if (!condition) { throw new ParameterException(spec.commandLine(), otherwise); }
    }

    /** Names in the line cannot steer a terminal. */
    protected final void print(String line) { out().println(Terminal.printable(line)); }

    protected final PrintWriter out() { return spec.commandLine().getOut(); }
}
