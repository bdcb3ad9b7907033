package io.rowtail.cli.output;

import io.rowtail.support.EngineLog;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.function.Consumer;
import java.util.logging.Level;

/** The process's standard output and standard error. */
public final class StandardStreams {
    private static volatile int errorStatus = 1;

    private StandardStreams() {}

    /** For a command to which 1 means something else. */
    public static void failWith(int status) {
        errorStatus = status;
    }

    public static int errorStatus() {
        return errorStatus;
    }

    /** Unlike {@code System.out}, it reports a failed write. */
    public static OutputStream stdout() {
        return new FileOutputStream(FileDescriptor.out);
    }

    /** Has the engine's messages from this level up printed, one to a line. An error in the background is fatal. */
    public static void sendLogTo(Level level, Consumer<String> printer) {
        EngineLog.sendTo(level, (record, text) -> {
            Throwable thrown = record.getThrown();
            if (thrown != null && record.getLevel().equals(Level.SEVERE)) {
                exit(thrown);
            }
            printer.accept(thrown == null ? text : text + ": " + thrown);
        });
    }

    /** Ends the process, whose other threads would otherwise wait for the one that failed. */
    public static void exit(Throwable failure) {
        try {
            if (failure instanceof OutOfMemoryError) {
                say("Out of memory (%s). Raise the heap, as in JAVA_OPTS=-Xmx2g, and start again."
                        .formatted(failure.getMessage()));
            } else {
                failure.printStackTrace(System.err);
            }
        } finally {
            System.exit(errorStatus);
        }
    }

    /** Prints a line on stderr. */
    public static void say(String message) {
        System.err.println("rowtail: " + Terminal.printable(message));
    }
}
