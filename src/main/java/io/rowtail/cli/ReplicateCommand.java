package io.rowtail.cli;

import io.rowtail.ReadyQueue;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.protocol.DatabaseSchema;
import io.rowtail.agent.protocol.SubscriptionSettings;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.ChangeFilter;
import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Databases;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.StreamOptions.Afresh;
import io.rowtail.capture.StreamOptions.Start;
import io.rowtail.diff.ObjectRows;
import io.rowtail.replica.LiveReplica;
import io.rowtail.replica.ReplicaPath;
import io.rowtail.selection.Selection;
import io.rowtail.store.Position;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "replicate", description = "Keep a second SQLite file equal to a live database.")
final class ReplicateCommand implements Callable<Integer> {
    static final String OWNER = "replica ";

    private static final long WAIT_MILLIS = 100;
    private static final long ONCE_WAIT_SECONDS = 30;
    private static final int BATCH_EVENTS = 8192;

    @Parameters(index = "0", paramLabel = "SOURCE", description = "The database, or an agent's URL.")
    String source = "";

    @Parameters(index = "1", paramLabel = "REPLICA", description = "The file to make, or one that this command made.")
    Path target = Path.of("");

    @Option(names = "--once", description = "Catch up, and exit.")
    boolean once;

    @Mixin
    SourceOptions from = new SourceOptions();

    @Mixin
    SelectionOptions selection = new SelectionOptions();

    private final ReadyQueue<ReplicateCommand> ready = new ReadyQueue<>();

    /** Each run asks for a snapshot of the schema, which marks the moment at which it has caught up. */
    private final String request = UUID.randomUUID().toString();

    @Override
    public Integer call() throws InterruptedException {
        try (StopSignal stop = new StopSignal();
                ProgressLine progress = from.progressLine()) {
            if (AgentAccess.isUrl(source)) {
                replicateFromAgent(stop, progress);
            } else {
                replicateFile(stop, progress);
            }
            return 0;
        } catch (StreamLostException e) {
            throw new RowtailException(
                    e.getMessage() + " Give the source and any --state that the replica was made with, or delete the"
                            + " replica to make it anew.",
                    e);
        }
    }

    private void replicateFile(StopSignal stop, ProgressLine progress) throws InterruptedException {
        from.agent.checkUnused();
        Path database = Databases.locate(Path.of(source));
        ReplicaPath path = ReplicaPath.check(target, database);
        Map<String, String> settings = selection.settings();
        String owner = OWNER + path.file();
        Predicate<String> isTaken =
                name -> from.state == null && StateDirectory.isAnothers(Databases.defaultStore(database, name), owner);
        try (LiveReplica replica = new LiveReplica(
                path, Selection.digest(settings), () -> path.subscription("", isTaken), progress::say)) {
            Path store = StateDirectory.realPath(
                    from.state != null ? from.state : Databases.defaultStore(database, replica.subscription()));
            if (path.file().startsWith(store)) {
                throw new RowtailException(
                        "The replica cannot be inside its store. Give --state a directory of its own.");
            }
            if (replica.position() == null) {
                StateDirectory.refuseOthers(store, owner);
                if (!settings.isEmpty()) {
                    selection.check(DatabaseSchema.of(List.of(Databases.checkCapturable(database)))::check);
                }
            }
            StreamOptions options = new StreamOptions(
                    ChangeFilter.of(new Selection(settings), ChangeFilter.Purpose.MIRROR),
                    new StreamOptions.Snapshots(Snapshot.INITIAL, request, ObjectRows.TABLE::equals),
                    start(replica),
                    this::wakeUp);
            try (RecordedDatabase followed =
                    new RecordedDatabase(database, from.storage(store, progress), options, owner)) {
                replica.attach(store.toString());
                follow(followed, replica, stop, progress);
                if (!stop.isGiven()) {
                    followed.foldNow(); // Or the journal would grow with each run of --once.
                }
            }
        }
    }

    private void replicateFromAgent(StopSignal stop, ProgressLine progress) throws InterruptedException {
        ReplicaPath path = ReplicaPath.check(target, null);
        AgentClient agent = from.agent.connect(source);
        if (from.state != null) {
            progress.say("--state is not used, as the agent keeps the store.");
        }
        SubscriptionSettings settings = new SubscriptionSettings();
        settings.purpose = ChangeFilter.Purpose.MIRROR;
        settings.selection = selection.settings();
        settings.snapshotRequest = request;
        settings.snapshotTables = ObjectRows.TABLE.name();
        settings.keepOpen = from.keepOpen;
        String owner = OWNER + path.file();
        settings.memo = owner;
        String imposed = agent.hiding();
        String filters = Selection.digest(settings.selection) + imposed;
        Predicate<String> isTaken = name -> agent.subscriptions().stream()
                .anyMatch(found -> found.name().equals(name) && !owner.equals(found.memo()));
        try (LiveReplica replica =
                new LiveReplica(path, filters, () -> path.subscription(hostName(), isTaken), progress::say)) {
            AgentSubscription own =
                    new AgentSubscription(agent, replica.subscription(), from.agent.database(agent), settings);
            if (replica.position() == null && !settings.selection.isEmpty()) {
                selection.check(own::check);
            }
            Function<Start, ChangeStream> opener = start -> {
                if (!agent.hiding().equals(imposed)) {
                    throw new RowtailException(
                            "The agent now hides other data, which the rows of %s cannot follow. Make a new replica."
                                    .formatted(target));
                }
                return own.open(start, this::wakeUp);
            };
            try (FollowedDatabase followed =
                    new RemoteDatabase(opener, own::leave, start(replica), this::wakeUp, progress::say)) {
                replica.attach(source);
                follow(followed, replica, stop, progress);
            }
        }
    }

    private void wakeUp() {
        ready.add(this);
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException unresolved) {
            return String.valueOf(unresolved.getMessage()); // It starts with the name.
        }
    }

    private static Start start(LiveReplica replica) {
        Position position = replica.position();
        return new Start(true, position, position == null ? Afresh.ALWAYS : Afresh.NEVER);
    }

    private void follow(FollowedDatabase followed, LiveReplica replica, StopSignal stop, ProgressLine progress)
            throws InterruptedException {
        boolean hadSnapshot = false;
        boolean isCurrent = false;
        long workedAt = System.nanoTime();
        while (!stop.isGiven() && !(once && isCurrent)) {
            // Asked before the poll, which takes whatever was decoded by then.
            Status status = followed.status().orElseThrow();
            List<Event> events = followed.poll(BATCH_EVENTS);
            replica.apply(events);
            Position position = replica.position();
            if (position != null) {
                followed.acknowledge(position);
            }
            if (!isCurrent) {
                hadSnapshot |= events.stream().anyMatch(event -> event.inSnapshot() && event.last());
                isCurrent = hadSnapshot && !status.snapshotPending();
                if (isCurrent) {
                    progress.say("%s has caught up with %s".formatted(target, source));
                }
            }
            if (status.state() != Status.State.WAITING || !events.isEmpty()) {
                workedAt = System.nanoTime();
            } else if (once && System.nanoTime() - workedAt > TimeUnit.SECONDS.toNanos(ONCE_WAIT_SECONDS)) {
                throw new RowtailException("The replica has not caught up, after waiting %d seconds: %s"
                        .formatted(ONCE_WAIT_SECONDS, status.problem()));
            }
            progress.count(events);
            progress.update(List.of(followed));
            if (events.isEmpty()) {
                ready.poll(TimeUnit.MILLISECONDS.toNanos(WAIT_MILLIS));
            }
        }
    }
}
