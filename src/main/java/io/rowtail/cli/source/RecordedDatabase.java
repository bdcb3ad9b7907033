package io.rowtail.cli.source;

import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A database on this host, which the command records itself. */
public final class RecordedDatabase implements FollowedDatabase {
    /** The note in which a command says whose a store is. A connector's store is named after it instead. */
    public static final String OWNER = "owner";

    private final Subscriber subscriber = new Subscriber(Engine.SHARED);
    private final ChangeStream stream;

    public RecordedDatabase(Path database, StoreOptions storage, StreamOptions options, String owner) {
        stream = subscriber.read(database, storage, options);
        try {
            stream.putNotes(Map.of(OWNER, owner));
        } catch (RuntimeException e) {
            try (subscriber) {
                throw e;
            }
        }
    }

    @Override
    public List<Event> poll(int maxEvents) {
        return stream.poll(maxEvents);
    }

    @Override
    public void acknowledge(Position position) {
        stream.acknowledge(position);
    }

    @Override
    public Status status() {
        return stream.status();
    }

    /** See {@link Subscriber#foldNow}. */
    public void foldNow() {
        subscriber.foldNow();
    }

    @Override
    public void close() {
        subscriber.close();
    }
}
