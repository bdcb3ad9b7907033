package io.rowtail.cli.output;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The reader of standard output has gone, as {@code head} does. That is no error to print. */
public final class ClosedPipeException extends RowtailException {
    /** What a shell reports of a program that SIGPIPE has ended. */
    public static final int STATUS = 141;

    private static final long serialVersionUID = 1L;

    private static final int TYPE_BITS = 0xf000;
    private static final int PIPE = 0x1000;
    private static final int SOCKET = 0xc000;

    ClosedPipeException(IOException cause) {
        super("Standard output is closed.", cause);
    }

    /** Whether a failed write means this. Java tells the cause only in the locale's words. */
    public static boolean isStdoutAPipe() {
        try {
            int type = (Integer) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode") & TYPE_BITS;
            return type == PIPE || type == SOCKET;
        } catch (IOException e) {
            return false;
        }
    }
}
