package io.rowtail.store;

import io.rowtail.RetriableException;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One consumer's place in a {@link Store}, and the labels that its reader keeps. Thread-safe. */
public final class Cursor {
    private final Store store;
    private final Disk disk;
    private volatile CursorFile saved;
    private volatile Watermark watermark;
    private volatile boolean isGone;
    private volatile boolean wantsOut;

    // Guarded by this.
    private boolean readerKeepsPosition;
    private long marked = -1;

    Cursor(Store store, Disk disk, CursorFile saved) {
        this.store = store;
        this.disk = disk;
        this.saved = saved;
        watermark = watermarkAt(saved.acknowledged());
    }

    public Store store() {
        return store;
    }

    /** Empty if the store is this cursor's own. */
    public String name() {
        return saved.name();
    }

    public UUID id() {
        return saved.id();
    }

    /** The earliest commit after which it can be read. */
    public long floor() {
        return saved.floor();
    }

    /** Whether it has a place in a store whose first copy is complete. Until then there is nothing to read. */
    public boolean isReady() {
        return store.isReady() && floor() != CursorFile.UNPLACED;
    }

    /** The position that was last saved. */
    public @Nullable Position acknowledged() {
        return saved.acknowledged();
    }

    public Map<String, String> labels() {
        return saved.labels();
    }

    /** That of the latest reader. */
    public Watermark watermark() {
        return watermark;
    }

    /** The last commit that it no longer needs. */
    public long released() {
        Watermark now = watermark;
        return Math.max(floor(), now.releasable(now.acknowledged()));
    }

    /**
     * Begins a new reader at a position, or without one at the floor.
     *
     * @param keepsPosition whether the reader does, so that it need be saved here only before a fold
     * @throws StoreLostException if the store cannot go on from there
     */
    public synchronized void seek(@Nullable Position from, boolean keepsPosition) {
        checkIsPresent();
        String problem = from == null ? null : problem(from);
        if (problem != null) {
            throw new StoreLostException(store.name(), problem);
        }
        watermark = watermarkAt(from);
        readerKeepsPosition = keepsPosition;
    }

    private @Nullable String problem(Position from) {
        if (!from.store().equals(id()) || !isReady()) {
            return "is not the one that the position came from (%s, not %s)".formatted(id(), from.store());
        }
        if (from.transaction() > store.head().number()) {
            return "is older than the position: it ends at transaction %d, not %d or later"
                    .formatted(store.head().number(), from.transaction());
        }
        // The floor moves past the acknowledged position only over commits that have no events, or were skipped.
        Position acknowledged = acknowledged();
        if (from.lastWhole() < floor() && acknowledged != null && acknowledged.isAfter(from)) {
            return "no longer holds transaction %d, where the position is; it starts after %d"
                    .formatted(from.transaction(), floor());
        }
        return null;
    }

    private Watermark watermarkAt(@Nullable Position from) {
        Watermark start = new Watermark(id(), from);
        start.markDecoded(from == null ? -1 : from.lastWhole(), false);
        return start;
    }

    /** Saves a position and edits the labels, together and durably. Writes nothing if nothing changes. */
    public synchronized void update(@Nullable Position acknowledged, Consumer<Map<String, String>> edit) {
        Map<String, String> labels = new HashMap<>(labels());
        edit.accept(labels);
        try {
            write(saved.with(floor(), acknowledged, Collections.unmodifiableMap(labels)));
        } catch (IOException e) {
            throw store.failure(e);
        }
    }

    /** The same for the labels alone. */
    public void relabel(Consumer<Map<String, String>> edit) {
        update(null, edit);
    }

    /** Saves how far it has got, unless it is gone. */
    public synchronized void save() throws IOException {
        readerKeepsPosition = false;
        if (!isGone) {
            raiseFloor(-1);
        }
    }

    /** Raises the floor to a commit, or as near to it as has been released, and saves the position if that is due. */
    synchronized void raiseFloor(long wanted) throws IOException {
        Position position = watermark.acknowledged();
        long released = watermark.releasable(position);
        long floor = Math.max(floor(), Math.min(wanted, released));
        if (released != marked && released >= 0 && disk.isDurable()) {
            DeliveredMark.write(disk, saved, released);
            marked = released;
        }
        // The first position is saved at once, to tell a lost one from a first start.
        if (floor > floor() || !readerKeepsPosition || acknowledged() == null) {
            write(saved.with(floor, position, labels()));
        }
    }

    synchronized void place(long commit) throws IOException {
        if (floor() == CursorFile.UNPLACED) {
            write(saved.with(commit, null, labels()));
        }
    }

    private void write(CursorFile changed) throws IOException {
        checkIsPresent();
        if (!changed.equals(saved)) {
            changed.write(disk);
        }
        saved = changed;
    }

    /** Asks for a store of its own, if it shares one. */
    public void askToDetach() {
        wantsOut = true;
    }

    boolean wantsOut() {
        return wantsOut;
    }

    /** From now on the store may fold past it, and its file is no longer this object's to write. */
    synchronized void retire() {
        isGone = true;
    }

    public boolean isGone() {
        return isGone;
    }

    /** What was read through it is sound only if this passes afterwards. */
    public void checkIsPresent() {
        if (isGone) {
            throw new RetriableException(
                    "The stream has to be opened again, as its store has changed. Nothing is lost.");
        }
    }
}
