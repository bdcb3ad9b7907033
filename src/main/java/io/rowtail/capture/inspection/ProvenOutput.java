package io.rowtail.capture.inspection;

import io.rowtail.RowtailException;
import io.rowtail.capture.decoding.EventAssembler;
import io.rowtail.diff.Change;
import io.rowtail.diff.RowChange;
import io.rowtail.live.StableVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** Delays a diff's changes, a batch at a time, until both versions are known to have been intact. For one thread. */
final class ProvenOutput {
    private static final int BATCH_CHANGES = 4096;
    private static final long BATCH_BYTES = 4 << 20;

    private final List<StableVersion> versions;
    private final Consumer<Change> changes;
    private final List<Change> unproven = new ArrayList<>();
    private long unprovenBytes;
    private boolean hasBegun;

    ProvenOutput(List<StableVersion> versions, Consumer<Change> changes) {
        this.versions = versions;
        this.changes = changes;
    }

    void add(Change change) {
        unproven.add(change);
        unprovenBytes += change instanceof RowChange row ? EventAssembler.bytes(row) : 0;
        if (isFull()) {
            if (versions.stream().anyMatch(this::asksForCopy)) {
                throw new CancellationException();
            }
            flush();
        }
    }

    private boolean isFull() {
        return unproven.size() >= BATCH_CHANGES || unprovenBytes >= BATCH_BYTES;
    }

    /**
     * Whether to begin again from a copy of this version, which is possible until a change has been passed on. A long diff
     * does not count on a database that is in use, since it lasts for as long as its reader likes.
     */
    boolean asksForCopy(StableVersion version) {
        return !hasBegun && (!version.isIntact() || (isFull() && version.isInUse()));
    }

    void flush() {
        check();
        List<Change> proven = List.copyOf(unproven);
        unproven.clear();
        unprovenBytes = 0;
        hasBegun |= !proven.isEmpty();
        proven.forEach(changes);
    }

    void check() {
        for (StableVersion version : versions) {
            if (!version.isIntact()) {
                throw new RowtailException(
                        version.name() + " changed in the middle of a long comparison. The changes"
                                + " so far are right, but not complete. Try again, or compare a copy made with sqlite3's .backup.");
            }
        }
    }
}
