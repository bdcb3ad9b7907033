package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.support.Backoff;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The command of {@code --exec}, which gets each batch on its standard input, and nowhere else. */
final class BatchCommand {
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long MAX_RETRY_MILLIS = 30_000;

    /** Can be written any number of times. */
    interface Lines {
        void writeTo(OutputStream out) throws IOException;
    }

    private final ProcessBuilder shell;
    private final StopSignal stop;
    private final Consumer<String> warnings;

    BatchCommand(String command, StopSignal stop, Consumer<String> warnings) {
        shell = new ProcessBuilder("/bin/sh", "-c", command)
                .redirectOutput(Redirect.INHERIT)
                .redirectError(Redirect.INHERIT);
        this.stop = stop;
        this.warnings = warnings;
    }

    /** Runs the command until it exits with 0. Returns false if the process is to stop before that. */
    boolean deliver(Lines batch) throws InterruptedException {
        Backoff backoff = new Backoff(FIRST_RETRY_MILLIS, MAX_RETRY_MILLIS);
        while (true) {
            int status = run(batch);
            if (status == 0) {
                return true;
            }
            backoff.grow();
            warnings.accept("The command exited with %d. It gets the same batch again in %d ms."
                    .formatted(status, backoff.millis()));
            if (stop.await(backoff.millis())) {
                return false;
            }
        }
    }

    private int run(Lines batch) throws InterruptedException {
        Input input = new Input();
        try (input) {
            batch.writeTo(input);
        } catch (IOException closed) {
            // The command has stopped reading. Its exit status says whether that is all right.
        }
        return input.process == null ? 0 : input.process.waitFor();
    }

    /** Starts the command at the first byte, so that it never gets an empty batch. */
    private final class Input extends OutputStream {
        @Nullable
        Process process;

        @Override
        public void write(int oneByte) throws IOException {
            write(new byte[] {(byte) oneByte}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (length > 0) {
                if (process == null) {
                    process = start();
                }
                process.getOutputStream().write(bytes, offset, length);
            }
        }

        private Process start() {
            try {
                return shell.start();
            } catch (IOException e) {
                throw new RowtailException("Cannot start the command of --exec: %s.".formatted(e.getMessage()), e);
            }
        }

        @Override
        public void close() throws IOException {
            if (process != null) {
                process.getOutputStream().close();
            }
        }
    }
}
