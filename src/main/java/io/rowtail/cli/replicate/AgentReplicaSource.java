package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.source.AgentSubscription;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.replica.LiveReplica;
import io.rowtail.replica.ReplicaPath;
import io.rowtail.selection.Selection;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The databases of an agent, which keeps a subscription for each replica. Those of one directory share a name.
 *
 * @param glob a pattern for the agent's names; null for one database
 */
record AgentReplicaSource(
        ReplicateCommand command,
        AgentClient agent,
        @Nullable String glob,
        ProgressLine progress) implements ReplicaSource {
    private static final String HOST = hostName();

    @Override
    public List<String> databases() {
        return glob == null
                ? List.of(command.from.agent.database(agent))
                : agent.databases().databases().stream()
                        .filter(DatabaseGlob.names(glob))
                        .toList();
    }

    @Override
    public String describe(String database) {
        return glob == null ? command.source() : database + " at " + command.source();
    }

    @Override
    public void checkSelection(List<String> databases) {
        command.selection.check(query -> agent.check(new Messages.Check(databases, glob != null, query)));
    }

    @Override
    public ReplicaFeed open(String database, Path file) {
        ReplicaPath path = ReplicaPath.check(file, null);
        StreamOptions settings = ReplicaFeed.settings(command.selection.settings());
        settings.keepOpen = command.from.keepOpen;
        settings.memo = StateDirectory.REPLICA_OWNER + path.file();
        settings.feeds = settings.memo + " on " + HOST;
        Messages.Hiding imposed = agent.hiding();
        LiveReplica replica = new LiveReplica(
                path,
                List.of(
                        Selection.digestOfHiding(settings.selection) + imposed.withoutAllowList(),
                        Selection.digest(settings.selection) + imposed.digest()),
                () -> newSubscription(name -> new AgentSubscription(agent, name, database, settings)),
                progress::say,
                glob != null);
        replica.attach(command.source());
        AgentSubscription own = new AgentSubscription(agent, replica.subscription(), database, settings);
        return new ReplicaFeed(file, replica, (start, wakeUp) -> {
            if (!agent.hiding().withoutAllowList().equals(imposed.withoutAllowList())) {
                throw new RowtailException(
                        "The agent now hides other data, which the rows of %s cannot follow. Make a new replica."
                                .formatted(file));
            }
            return own.open(start, wakeUp);
        });
    }

    /** A new replica starts its subscription afresh, which must not cost another reader what it is still owed. */
    private String newSubscription(Function<String, AgentSubscription> named) {
        String given = command.subscription;
        if (given != null) {
            boolean unusedIfOwn = named.apply(given).exists();
            return given;
        }
        Predicate<String> isTaken = name -> named.apply(name).isAnothers();
        return new ReplicaPath(StateDirectory.realPath(command.target()), Set.of()).subscription(HOST, isTaken);
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException unresolved) {
            return String.valueOf(unresolved.getMessage()); // It starts with the name.
        }
    }
}
