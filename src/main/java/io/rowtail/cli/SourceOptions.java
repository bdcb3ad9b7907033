package io.rowtail.cli;

import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.StoreOptions;
import java.nio.file.Path;
import java.util.logging.Level;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of the commands that follow a database. */
final class SourceOptions {
    @Option(names = "--state", paramLabel = "DIR", description = "Keep the store here, and resume from it.")
    @Nullable
    Path state;

    @Option(
            names = "--keep-open",
            description = "Hold each database as a connection does, so that no commit is merged.")
    boolean keepOpen;

    @Option(names = "--verbose", description = "Print the engine's log on stderr.")
    boolean verbose;

    @Mixin
    AgentAccess agent = new AgentAccess();

    /** For all that the command says on stderr. */
    ProgressLine progressLine() {
        ProgressLine progress = new ProgressLine();
        if (verbose) {
            Main.sendLogTo(Level.FINE, progress::say);
        }
        return progress;
    }

    /** @param directory null for a temporary store */
    StoreOptions storage(@Nullable Path directory, ProgressLine progress) {
        return new StoreOptions(
                directory,
                CaptureOptions.DEFAULT_JOURNAL_LIMIT_BYTES,
                CaptureOptions.DEFAULT_DISK_RESERVE_BYTES,
                keepOpen,
                progress::say);
    }
}
