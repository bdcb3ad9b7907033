package io.rowtail.cli.command;

import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.output.StandardStreams;
import java.nio.file.Path;
import java.util.logging.Level;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of the commands that follow a database. */
public final class SourceOptions {
    @Option(names = "--state", paramLabel = "DIR", description = "Keep the store here, and resume from it.")
    public @Nullable Path state;

    @Option(
            names = "--keep-open",
            description = "Hold each database as a connection does, so that no commit is merged.")
    public boolean keepOpen;

    @Option(names = "--verbose", description = "Print the engine's log on stderr.")
    boolean verbose;

    @Mixin
    public AgentAccess agent = new AgentAccess();

    /** For all that the command says on stderr. */
    public ProgressLine progressLine() {
        ProgressLine progress = new ProgressLine();
        StandardStreams.sendLogTo(verbose ? Level.FINE : Level.WARNING, progress::say);
        return progress;
    }

    /** For a store in the directory, or without one for a temporary store. */
    public StoreOptions storage(@Nullable Path directory, ProgressLine progress) {
        return new StoreOptions(
                directory,
                CaptureOptions.DEFAULT_JOURNAL_LIMIT_BYTES,
                CaptureOptions.DEFAULT_DISK_RESERVE_BYTES,
                keepOpen,
                progress::say);
    }
}
