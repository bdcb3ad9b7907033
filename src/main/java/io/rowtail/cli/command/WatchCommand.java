package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Start;
import io.rowtail.cli.output.ChangeWriter;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.cli.output.Subcommand;
import io.rowtail.cli.source.AgentSubscription;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.contract.Contract;
import io.rowtail.contract.ContractFile;
import io.rowtail.selection.Selection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "watch", description = "Print each change that is committed to SQLite databases.")
public final class WatchCommand extends Subcommand {
    private static final String OWNER = "watch";

    private static final long WAIT_MILLIS = 100;

    @Parameters(
            arity = "1..*",
            paramLabel = "DB",
            description = "Or one agent's URL. With several, each line names its database.")
    List<String> databases = List.of();

    @Mixin
    OutputOptions output = new OutputOptions();

    @Mixin
    SourceOptions from = new SourceOptions();

    @Option(names = "--snapshot", description = "Begin with the existing rows, as inserts.")
    boolean snapshot;

    @Option(
            names = "--interval",
            paramLabel = "MS",
            description = "Once all is printed, wait this long before printing more (default: 0).")
    int intervalMillis;

    @Option(
            names = "--exec",
            paramLabel = "COMMAND",
            description = "Give each batch of lines to this shell command's stdin, until it exits with 0.")
    @Nullable
    String exec;

    @Option(
            names = "--subscription",
            paramLabel = "NAME",
            description = "Have the agent keep the changes under this name, and resume from it.")
    @Nullable
    String subscription;

    final BlockingQueue<Watcher> ready = new LinkedBlockingQueue<>();
    private final List<Watcher> watchers = new ArrayList<>();
    private @Nullable AgentSubscription subscribed;

    @Override
    public Integer call() throws InterruptedException {
        boolean isRemote = databases.stream().anyMatch(AgentAccess::isUrl);
        require(intervalMillis >= 0, "--interval takes a number of milliseconds.");
        require(!isRemote || databases.size() == 1, "Give an agent's URL alone.");
        require(
                isRemote ? from.state == null : subscription == null,
                "To resume, give --state DIR for a file, and --subscription NAME for an agent.");
        require(
                exec == null || (!exec.isBlank() && (from.state != null || subscription != null)),
                "--exec needs a command, and --state DIR or --subscription NAME to keep what is not yet delivered.");
        try (StopSignal stop = new StopSignal();
                ProgressLine progress = from.progressLine()) {
            try {
                if (isRemote) {
                    subscribe(databases.get(0), progress);
                } else {
                    open(progress);
                }
                print(stop, progress);
                return 0;
            } finally {
                boolean isReachable = watchers.stream().noneMatch(Watcher::isCutOff);
                watchers.forEach(Watcher::close);
                if (subscribed != null && isReachable) {
                    subscribed.leave();
                }
            }
        } catch (IOException e) {
            throw ChangeWriter.failure(e);
        } catch (StreamLostException e) {
            throw new RowtailException(
                    e.getMessage()
                            + " Restore it, or delete it to start afresh, which misses the rows deleted meanwhile. Keep any folder "
                            + ContractFile.FOLDER + " in it, which says what is hidden.",
                    e);
        }
    }

    private void subscribe(String url, ProgressLine progress) {
        AgentClient agent = from.agent.connect(url);
        StreamOptions settings = options();
        settings.keepOpen = from.keepOpen;
        settings.temporary = subscription == null;
        settings.feeds = OWNER;
        settings.memo = OWNER;
        String name = subscription != null ? subscription : "watch-" + UUID.randomUUID();
        AgentSubscription own = new AgentSubscription(agent, name, from.agent.database(agent), settings);
        output.check(own::check, !own.exists());
        start(url, wakeUp -> own.open(Start.WHERE_ACKNOWLEDGED, wakeUp), progress);
        subscribed = own;
    }

    private void open(ProgressLine progress) {
        from.agent.checkUnused();
        boolean several = databases.size() > 1;
        Map<Path, String> byRealPath = new LinkedHashMap<>();
        databases.forEach(database -> byRealPath.putIfAbsent(Databases.locate(Path.of(database)), database));
        Path state = from.state;
        boolean isNew = state == null
                || byRealPath.keySet().stream()
                        .noneMatch(real -> StateDirectory.hasBegun(StateDirectory.storeFor(state, real, several)));
        output.check(
                query -> DatabaseSchema.check(
                        byRealPath.keySet(), file -> DatabaseSchema.of(Databases.checkCapturable(file)), false, query),
                isNew);
        Selection selection = output.selection.selection(
                state == null ? Contract.inMemory() : ContractFile.in(state, OWNER), byRealPath::keySet);
        StreamOptions options = options().filtered(output.filter(selection), table -> false);
        byRealPath.forEach((real, database) -> {
            Path store = state == null ? null : StateDirectory.storeFor(state, real, several);
            if (store != null) {
                StateDirectory.refuseReplicas(store);
            }
            start(
                    database,
                    wakeUp -> StateDirectory.follow(
                            Path.of(database),
                            from.storage(store, progress),
                            options.from(Start.WHERE_ACKNOWLEDGED, wakeUp),
                            OWNER),
                    progress);
        });
    }

    private void start(String database, Function<Runnable, ChangeStream> opener, ProgressLine progress) {
        Watcher watcher = new Watcher(database, opener, this, progress);
        watchers.add(watcher);
        watcher.openIfDue();
    }

    private StreamOptions options() {
        return output.subscription().withSnapshot(snapshot ? Snapshot.INITIAL : Snapshot.NEVER);
    }

    private void print(StopSignal stop, ProgressLine progress) throws IOException, InterruptedException {
        ChangeWriter writer = output.writer(StandardStreams.stdout());
        BatchCommand command = exec == null ? null : new BatchCommand(exec, stop, progress::say);
        while (!stop.isGiven()) {
            watchers.forEach(Watcher::openIfDue);
            Watcher watcher = ready.poll(WAIT_MILLIS, TimeUnit.MILLISECONDS);
            if (watcher != null && command != null) {
                watcher.deliver(command);
            } else if (watcher != null) {
                watcher.print(writer);
            }
            progress.update(watchers);
            if (watcher != null && intervalMillis > 0 && ready.isEmpty()) {
                stop.await(intervalMillis);
            }
        }
    }
}
