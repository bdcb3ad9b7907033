package io.rowtail.cli;

import io.rowtail.ReadyQueue;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.ChangeFilter;
import io.rowtail.capture.Databases;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.StreamOptions.Afresh;
import io.rowtail.diff.ObjectRows;
import io.rowtail.replica.LiveReplica;
import io.rowtail.replica.ReplicaPath;
import io.rowtail.selection.Selection;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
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

    @Parameters(index = "0", paramLabel = "SOURCE", description = "The database.")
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

    @Override
    public Integer call() throws InterruptedException {
        Path database = Databases.locate(Path.of(source));
        ReplicaPath path = ReplicaPath.check(target, database);
        try (StopSignal stop = new StopSignal();
                ProgressLine progress = from.progressLine();
                LiveReplica replica = new LiveReplica(path, selection.settings(), "", progress::say);
                FollowedDatabase followed = open(database, path, replica, progress)) {
            follow(followed, replica, stop, progress);
            return 0;
        } catch (StreamLostException e) {
            throw new RowtailException(
                    e.getMessage() + " Give the source and the --state that the replica was made with, or delete the"
                            + " replica to make it anew.",
                    e);
        }
    }

    private FollowedDatabase open(Path database, ReplicaPath path, LiveReplica replica, ProgressLine progress) {
        Path store = from.state != null ? from.state : Databases.defaultStore(database, replica.subscription());
        if (path.file().startsWith(StateDirectory.realPath(store))) {
            throw new RowtailException("The replica cannot be inside its store. Give --state a directory of its own.");
        }
        String owner = OWNER + path.file();
        if (replica.position() == null) {
            StateDirectory.refuseOthers(store, owner);
            if (!selection.settings().isEmpty()) {
                selection.check(List.of(Databases.checkCapturable(database)));
            }
        }
        replica.attach(StateDirectory.realPath(store).toString());
        return new RecordedDatabase(database, from.storage(store, progress), options(replica.position()), owner);
    }

    /** The snapshot of the schema that each run asks for marks the moment at which it has caught up. */
    private StreamOptions options(@Nullable Position position) {
        return new StreamOptions(
                ChangeFilter.of(new Selection(selection.settings()), ChangeFilter.Purpose.MIRROR),
                new StreamOptions.Snapshots(Snapshot.INITIAL, UUID.randomUUID().toString(), ObjectRows.TABLE::equals),
                new StreamOptions.Start(true, position, position == null ? Afresh.ALWAYS : Afresh.NEVER),
                () -> ready.add(this));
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
