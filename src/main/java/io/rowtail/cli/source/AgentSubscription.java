package io.rowtail.cli.source;

import io.rowtail.RowtailException;
import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.selection.NameQuery;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A command's subscription on an agent.
 *
 * @param settings their memo says whose it is
 */
public record AgentSubscription(AgentClient agent, String name, String database, StreamOptions settings) {
    /** Refuses one of another kind of reader, which would be fenced and would miss what this command reads. */
    public boolean exists() {
        Optional<Messages.SubscriptionStatus> found = agent.subscription(name, database);
        if (found.filter(this::isAnothers).isPresent()) {
            throw new RowtailException(
                    "The subscription %s belongs to another reader, so it is left alone. Choose another name."
                            .formatted(name));
        }
        return found.isPresent();
    }

    public boolean isAnothers() {
        return agent.subscription(name, database).filter(this::isAnothers).isPresent();
    }

    private boolean isAnothers(Messages.SubscriptionStatus found) {
        return !Objects.equals(found.memo(), settings.memo)
                || (found.feeds() != null && !found.feeds().equals(settings.feeds));
    }

    public DatabaseSchema.Checked check(NameQuery query) {
        return agent.check(new Messages.Check(List.of(database), false, query));
    }

    public ChangeStream open(StreamOptions.Start start, Runnable wakeUp) {
        return agent.open(name, database, settings.from(start, wakeUp));
    }

    /** The agent would drop a temporary one by itself, but only after a minute. */
    public void leave() {
        try {
            if (settings.temporary) {
                agent.drop(name, database);
            }
        } catch (RowtailException unreachable) {
            // It goes later, then.
        }
    }
}
