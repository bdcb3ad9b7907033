package io.rowtail.capture.engine;

import io.rowtail.capture.Status;
import io.rowtail.capture.decoding.KeptIndex;
import io.rowtail.capture.decoding.Spellings;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.selection.WithheldNote;
import io.rowtail.store.Cursor;
import io.rowtail.store.Store;
import io.rowtail.store.StoreRemoval;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One consumer of one database: its cursor, the recording that holds it, and its latest stream. Streams come and go, and
 * no commit is missed in between. A recording that has failed, or no longer fits, is replaced at the next opening. For
 * one thread at a time, but for {@link #status}.
 */
public final class Subscriber implements AutoCloseable {
    record Attachment(Recording recording, Cursor cursor) {}

    private final Engine engine;

    /** Null if it has a store of its own. */
    private final @Nullable SharedStores shared;

    private final String name;
    private volatile @Nullable Attachment attachment;
    private volatile @Nullable RecordingStream stream;
    private @Nullable KeptIndex index;
    private @Nullable LinkCheck link;
    private boolean endsWithStream;

    /** One that has the directory of its {@link StoreOptions} to itself. */
    public Subscriber(Engine engine) {
        this(engine, null, "");
    }

    Subscriber(Engine engine, @Nullable SharedStores shared, String name) {
        this.engine = engine;
        this.shared = shared;
        this.name = name;
    }

    /**
     * Opens a stream in place of the one before. It does not wait for the first copy or a catch-up.
     *
     * @throws io.rowtail.store.StoreBusyException if somebody else has the store
     * @throws io.rowtail.store.StoreLostException if the store cannot go on from where the options start
     */
    public ChangeStream read(Path database, StoreOptions storage, StreamOptions options) {
        closeStream();
        Attachment at = attach(database, storage, options.start());
        try {
            RecordingStream opened = new RecordingStream(
                    at.recording, at.cursor, options, storage.warnings(), index, this::streamClosed);
            stream = opened;
            at.recording.add(opened);
            return opened;
        } catch (RuntimeException e) {
            if (!at.recording.isAtWork()) {
                release();
            }
            throw e;
        }
    }

    /** As {@link #read}, for a consumer that opens no second stream. Closing this one lets go of the database and the store. */
    public static ChangeStream readOnce(Path database, StoreOptions storage, StreamOptions options) {
        Subscriber subscriber = new Subscriber(Engine.SHARED);
        subscriber.endsWithStream = true;
        return subscriber.read(database, storage, options);
    }

    private void streamClosed(@Nullable KeptIndex kept) {
        index = kept;
        stream = null;
        if (endsWithStream) {
            release();
        }
    }

    /** Records without a stream, from the last acknowledgement on. */
    public void record(Path database, StoreOptions storage) {
        closeStream();
        attach(database, storage, StreamOptions.Start.WHERE_ACKNOWLEDGED)
                .recording
                .start();
    }

    private Attachment attach(Path database, StoreOptions storage, StreamOptions.Start start) {
        try {
            Attachment at = shared != null
                    ? shared.attach(name, database, storage, start)
                    : attachAlone(database, storage, start);
            attachment = at;
            checkLink(new LinkCheck(database, at.recording.store.database(), engine.bulk(), storage.warnings()));
            return at;
        } catch (IOException e) {
            throw Store.failure(Objects.requireNonNullElse(storage.directory(), "in the temporary directory"), e);
        }
    }

    private void checkLink(@Nullable LinkCheck next) {
        if (link != null) {
            link.cancel();
        }
        link = next;
    }

    private Attachment attachAlone(Path database, StoreOptions storage, StreamOptions.Start start) throws IOException {
        Attachment at = attachment;
        if (at != null && at.recording.storage.recordsLike(storage) && at.recording.isAtWorkOn(database)) {
            if (!start.discards(at.cursor)) {
                return at;
            } else if (at.recording.store.isSound()) {
                return new Attachment(at.recording, at.recording.addCursor(name, at.cursor));
            }
        }
        release();
        Recording recording = Recording.open(database, start, storage, engine, null);
        return new Attachment(recording, recording.store.cursors().get(name));
    }

    /** Whether it is being recorded. If not, its stream is over, and opening another may help. */
    public boolean isAtWork() {
        return atWork().isPresent();
    }

    /** Empty unless it {@link #isAtWork}. */
    public Optional<Status> status() {
        RecordingStream latest = stream;
        return atWork().map(at -> latest != null
                ? latest.status()
                : at.recording
                        .status(at.cursor)
                        .withProgress(
                                List.of(),
                                false,
                                0,
                                WithheldNote.in(at.cursor.labels()).columns()));
    }

    /** Whether its stream is over only because its cursor is no longer where that reads it. */
    public boolean hasMoved() {
        Attachment at = attachment;
        return at != null && at.cursor.isGone();
    }

    /** Empty unless it {@link #isAtWork}. */
    public Optional<Backlog> backlog() {
        return atWork().map(at -> at.recording.backlog(at.cursor));
    }

    /** Its note of {@link Spellings}, which has no names unless it {@link #isAtWork}. */
    public String spellings() {
        return atWork().map(at -> at.cursor.labels().get(Spellings.NOTE)).orElse("[]");
    }

    /** Has a marker journalled soon, after every commit that has been made so far. */
    public void mark() {
        atWork().ifPresent(at -> at.recording.mark());
    }

    private Optional<Attachment> atWork() {
        return Optional.ofNullable(attachment).filter(at -> at.recording.isAtWork() && !at.cursor.isGone());
    }

    /** Whether a stream has been begun for it, and its store is still there. */
    public boolean hasStore(Path ownDirectory) {
        return shared != null ? shared.home(name) != null : Store.isIn(ownDirectory);
    }

    /** Closes it for long, so that a shared journal had better not be kept for it. */
    public void pause() {
        atWork().ifPresent(at -> at.recording.detach(at.cursor));
        close();
    }

    /** Closes it, and deletes what is kept for it alone. */
    public void drop(Path ownDirectory) {
        close();
        try {
            if (shared != null) {
                shared.drop(name);
            }
            StoreRemoval.delete(ownDirectory);
        } catch (IOException e) {
            throw Store.failure(ownDirectory, e);
        }
    }

    private void closeStream() {
        RecordingStream former = stream;
        if (former != null) {
            former.close();
        }
    }

    private void release() {
        Attachment former = attachment;
        attachment = null;
        index = null;
        checkLink(null);
        if (shared != null) {
            shared.release(name);
        } else if (former != null) {
            former.recording.close();
        }
    }

    /** Saves the last acknowledgement, and lets go of the database and the store. It can be used again. */
    @Override
    public void close() {
        try {
            closeStream();
        } finally {
            release();
        }
    }
}
