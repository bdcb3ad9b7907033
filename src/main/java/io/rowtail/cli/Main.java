package io.rowtail.cli;

import io.rowtail.RowtailException;
import io.rowtail.cli.command.DiffCommand;
import io.rowtail.cli.command.PruneCommand;
import io.rowtail.cli.command.ServeCommand;
import io.rowtail.cli.command.StatusCommand;
import io.rowtail.cli.command.ThreePhaseCommand;
import io.rowtail.cli.command.VerifyCommand;
import io.rowtail.cli.command.WatchCommand;
import io.rowtail.cli.doctor.DoctorCommand;
import io.rowtail.cli.output.ClosedPipeException;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.cli.replicate.ReplicateCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.logging.Level;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code rowtail} command. Errors exit with 1 unless a command says otherwise, and bad usage with 2. */
@Command(
        name = "rowtail",
        description = "Streams row changes out of a live SQLite database.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.VersionProvider.class,
        scope = ScopeType.INHERIT,
        subcommands = {
            WatchCommand.class,
            ReplicateCommand.class,
            DiffCommand.class,
            DoctorCommand.class,
            VerifyCommand.class,
            StatusCommand.class,
            PruneCommand.class,
            ThreePhaseCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8));
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> StandardStreams.exit(failure));
        StandardStreams.sendLogTo(Level.WARNING, StandardStreams::say);
        CommandLine commandLine = new CommandLine(new Main());
        // Reading its options would slow the start of the commands that people wait for.
        if (args.length == 0 || !commandLine.getSubcommands().containsKey(args[0])) {
            commandLine.addSubcommand(new ServeCommand());
        }
        commandLine
                .setExpandAtFiles(false)
                .setOut(new PrintWriter(StandardStreams.stdout(), true, StandardCharsets.UTF_8))
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8))
                .setExecutionExceptionHandler((failure, command, arguments) -> {
                    if (!(failure instanceof RowtailException)) {
                        throw failure;
                    }
                    if (failure instanceof ClosedPipeException) {
                        return ClosedPipeException.STATUS;
                    }
                    StandardStreams.say(String.valueOf(failure.getMessage()));
                    return StandardStreams.errorStatus();
                });
        int status = commandLine.execute(args);
        if (commandLine.getOut().checkError() && !ClosedPipeException.isStdoutAPipe()) {
            StandardStreams.say("Cannot write to standard output.");
            status = StandardStreams.errorStatus();
        }
        System.exit(status);
    }

    static final class VersionProvider implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"rowtail " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
