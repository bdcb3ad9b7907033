package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.cli.command.AgentAccess;
import io.rowtail.cli.command.SelectionOptions;
import io.rowtail.cli.command.SourceOptions;
import io.rowtail.cli.command.StopSignal;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.output.Subcommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "replicate",
        description = "Keep a second SQLite file equal to a live database.",
        customSynopsis = {
            "rowtail replicate [OPTIONS] SOURCE REPLICA",
            "       rowtail replicate [OPTIONS] [URL] --glob=PATTERN DIRECTORY"
        })
public final class ReplicateCommand extends Subcommand {
    @Parameters(
            arity = "1..2",
            paramLabel = "SOURCE REPLICA",
            hideParamSyntax = true,
            description = "The database or an agent's URL, and the file to make or one that this command made.")
    List<String> places = List.of();

    @Option(
            names = "--glob",
            paramLabel = "PATTERN",
            description = "Keep a replica in DIRECTORY of each database that matches, as they come and go.")
    @Nullable
    String glob;

    @Option(names = "--once", description = "Catch up, and exit.")
    boolean once;

    @Option(
            names = "--subscription",
            paramLabel = "NAME",
            description = "The name under which an agent keeps the changes for a new replica.")
    @Nullable
    String subscription;

    @Mixin
    SourceOptions from = new SourceOptions();

    @Mixin
    SelectionOptions selection = new SelectionOptions();

    String source() {
        return places.get(0);
    }

    /** The replica, or with a glob their directory. */
    Path target() {
        return Path.of(places.get(places.size() - 1));
    }

    @Override
    public Integer call() throws InterruptedException {
        boolean isRemote = AgentAccess.isUrl(source());
        require(
                places.size() == (glob == null || isRemote ? 2 : 1),
                "Give SOURCE REPLICA, or [URL] --glob PATTERN DIRECTORY with the pattern in quotes.");
        require(isRemote || subscription == null, "--subscription is for an agent.");
        try (StopSignal stop = new StopSignal();
                ProgressLine progress = from.progressLine()) {
            ReplicaSource source = isRemote ? remote(progress) : local(progress);
            List<String> databases = source.databases();
            checkStart(source, databases, progress);
            Function<String, Path> replicas = glob == null ? only -> target() : new ReplicaDirectory(target())::place;
            ReplicaJob.Mode mode = once
                    ? ReplicaJob.Mode.ONCE
                    : glob == null ? ReplicaJob.Mode.UNTIL_FAILURE : ReplicaJob.Mode.FOREVER;
            return new ReplicaJobs(source, replicas, mode, progress).run(databases, stop) ? 0 : 1;
        }
    }

    private ReplicaSource local(ProgressLine progress) {
        from.agent.checkUnused();
        return new LocalReplicaSource(
                this, glob == null ? null : DatabaseGlob.parse(glob).confined(), progress);
    }

    private ReplicaSource remote(ProgressLine progress) {
        require(glob == null || from.agent.database == null, "Give either --database or --glob.");
        if (from.state != null) {
            progress.say("--state is not used, as the agent keeps the store.");
        }
        return new AgentReplicaSource(this, from.agent.connect(source()), glob, progress);
    }

    /** The hiding is checked only before the first replica is made, as a migration may take a name away later. */
    private void checkStart(ReplicaSource source, List<String> databases, ProgressLine progress) {
        boolean isUntried = !selection.settings().isEmpty()
                && databases.stream().noneMatch(name -> Files.exists(glob == null ? target() : target().resolve(name)));
        if (databases.isEmpty() && (once || isUntried)) {
            throw new RowtailException(
                    "No database matches %s. Correct the pattern, or start once there is one.".formatted(glob));
        } else if (databases.isEmpty()) {
            progress.say("No database matches %s yet.".formatted(glob));
        } else if (isUntried) {
            source.checkSelection(
                    databases.stream().limit(Messages.Check.MAX_DATABASES).toList());
        }
    }
}
