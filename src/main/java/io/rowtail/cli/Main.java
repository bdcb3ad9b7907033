package io.rowtail.cli;

import io.rowtail.EngineLog;
import io.rowtail.RowtailException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import java.util.logging.Level;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code rowtail} command. Errors exit with 1, and bad usage with 2. */
@Command(
        name = "rowtail",
        description = "Streams row changes out of a live SQLite database.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        subcommands = {
            WatchCommand.class,
            ReplicateCommand.class,
            DiffCommand.class,
            DoctorCommand.class,
            StatusCommand.class,
            PruneCommand.class,
            ThreePhaseCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8));
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> exit(failure));
        sendLogTo(Level.WARNING, Main::say);
        CommandLine commandLine = new CommandLine(new Main());
        // Reading its options would slow the start of the commands that people wait for.
        if (args.length == 0 || !commandLine.getSubcommands().containsKey(args[0])) {
            commandLine.addSubcommand(new ServeCommand());
        }
        commandLine
                .setExpandAtFiles(false)
                .setOut(new PrintWriter(stdout(), true, StandardCharsets.UTF_8))
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8))
                .setExecutionExceptionHandler((failure, command, arguments) -> {
                    if (!(failure instanceof RowtailException)) {
                        throw failure;
                    }
                    if (failure instanceof ClosedPipeException) {
                        return ClosedPipeException.STATUS;
                    }
                    say(String.valueOf(failure.getMessage()));
                    return 1;
                });
        int status = commandLine.execute(args);
        if (commandLine.getOut().checkError() && !ClosedPipeException.isStdoutAPipe()) {
            say("Cannot write to standard output.");
            status = 1;
        }
        System.exit(status);
    }

    /** Unlike {@code System.out}, it reports a failed write. */
    static OutputStream stdout() {
        return new FileOutputStream(FileDescriptor.out);
    }

    /** Has the engine's messages from this level up printed, one to a line. An error in the background is fatal. */
    static void sendLogTo(Level level, Consumer<String> printer) {
        EngineLog.sendTo(level, (record, text) -> {
            Throwable thrown = record.getThrown();
            if (thrown != null && record.getLevel().equals(Level.SEVERE)) {
                exit(thrown);
            }
            printer.accept(thrown == null ? text : text + ": " + thrown);
        });
    }

    /** Ends the process, whose other threads would otherwise wait for the one that failed. */
    private static void exit(Throwable failure) {
        try {
            if (failure instanceof OutOfMemoryError) {
                say("Out of memory (%s). Raise the heap, as in JAVA_OPTS=-Xmx2g, and start again."
                        .formatted(failure.getMessage()));
            } else {
                failure.printStackTrace(System.err);
            }
        } finally {
            System.exit(1);
        }
    }

    /** Prints a line on stderr. */
    static void say(String message) {
        System.err.println("rowtail: " + Terminal.printable(message));
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"rowtail " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
