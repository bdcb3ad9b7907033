package io.rowtail.cli;

import io.rowtail.capture.ChangeStream;
import io.rowtail.capture.Engine;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.StoreOptions;
import io.rowtail.capture.StreamOptions;
import io.rowtail.capture.Subscriber;
import io.rowtail.store.Position;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A database on this host, which the command records itself. */
final class RecordedDatabase implements FollowedDatabase {
    /** The note in which a command says whose a store is. A connector's store is named after it instead. */
    static final String OWNER = "owner";

    private final Subscriber subscriber = new Subscriber(Engine.SHARED);
    private final ChangeStream stream;

    RecordedDatabase(Path database, StoreOptions storage, StreamOptions options, String owner) {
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
    void foldNow() {
        subscriber.foldNow();
    }

    @Override
    public void close() {
        subscriber.close();
    }
}
