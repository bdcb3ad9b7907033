package io.rowtail.cli.output;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What the commands share: their standard output, and how they refuse bad usage. */
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    /** Exits with 2 and the usage, unless the condition is met. */
    protected final void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new ParameterException(spec.commandLine(), otherwise);
        }
    }

    /** Names in the line cannot steer a terminal. */
    protected final void print(String line) {
        out().println(Terminal.printable(line));
    }

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }
}
