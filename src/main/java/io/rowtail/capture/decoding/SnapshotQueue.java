package io.rowtail.capture.decoding;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import io.rowtail.RowtailException;
import io.rowtail.capture.stream.SnapshotNotice;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.selection.NamePatterns;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The incremental snapshots that are unfinished, and what signals do to them. It is saved as JSON. */
@JsonAutoDetect(fieldVisibility = Visibility.ANY)
final class SnapshotQueue {
    /** One snapshot. It sends its tables one after the other. */
    @JsonAutoDetect(fieldVisibility = Visibility.ANY)
    static final class Pass {
        SnapshotSignal signal = SnapshotSignal.execute("");
        /** The stream itself has asked for it, so it takes no signals and gives no notices. */
        boolean isOwed;

        boolean hasBegun;
        List<String> left = new ArrayList<>();
        /** How far the first of those has got, if it has begun. */
        @Nullable
        TableProgress progress;

        void drop(List<String> some) {
            if (some.contains(left.get(0))) {
                progress = null;
            }
            left.removeAll(some);
        }
    }

    /** These take effect at the next marker, where it is known which tables there are. */
    final List<SnapshotSignal> signals = new ArrayList<>();

    final List<Pass> passes = new ArrayList<>();
    private boolean isPaused;

    boolean isEmpty() {
        return signals.isEmpty() && passes.isEmpty();
    }

    /** The pass whose turn it is. */
    Optional<Pass> current() {
        return passes.stream().findFirst().filter(pass -> pass.isOwed || !isPaused);
    }

    void add(SnapshotSignal signal, List<String> tables, boolean isOwed) {
        Pass pass = new Pass();
        pass.signal = signal;
        pass.isOwed = isOwed;
        pass.left.addAll(tables);
        passes.add(isOwed ? 0 : passes.size(), pass);
    }

    /** @param tables those that are sent */
    List<SnapshotNotice> applySignals(List<String> tables, Consumer<String> warnings) {
        List<SnapshotNotice> notices = new ArrayList<>();
        for (SnapshotSignal signal : signals) {
            try {
                apply(signal, tables, notices);
            } catch (RowtailException e) {
                warnings.accept("Skipping the signal %s: %s".formatted(signal.id(), e.getMessage()));
                notices.add(SnapshotNotice.of(signal.id(), SnapshotNotice.Type.ABORTED, List.of()));
            }
        }
        signals.clear();
        return notices;
    }

    private void apply(SnapshotSignal signal, List<String> tables, List<SnapshotNotice> notices) {
        NamePatterns named = signal.tables();
        List<Pass> steered = passes.stream().filter(pass -> !pass.isOwed).toList();
        switch (signal.type()) {
            case EXECUTE -> {
                List<String> chosen = tables.stream().filter(named::matches).toList();
                if (chosen.isEmpty()) {
                    throw new RowtailException("Its data-collections match no table that is sent.");
                }
                if (!signal.conditionsFit(chosen)) {
                    throw new RowtailException(
                            "One of its additional-conditions names none of the tables that it would send.");
                }
                add(signal, chosen, false);
            }
            case STOP -> {
                for (Pass pass : steered) {
                    List<String> stopped = pass.left.stream()
                            .filter(table -> named.isEmpty() || named.matches(table))
                            .toList();
                    if (!stopped.isEmpty()) {
                        pass.drop(stopped);
                        notices.add(SnapshotNotice.of(pass.signal.id(), SnapshotNotice.Type.ABORTED, stopped));
                    }
                }
                passes.removeIf(pass -> pass.left.isEmpty());
            }
            case PAUSE, RESUME -> {
                boolean pauses = signal.type() == SnapshotSignal.Type.PAUSE;
                if (pauses != isPaused) {
                    steered.forEach(pass -> notices.add(SnapshotNotice.of(
                            pass.signal.id(),
                            pauses ? SnapshotNotice.Type.PAUSED : SnapshotNotice.Type.RESUMED,
                            pass.left)));
                }
                isPaused = pauses;
            }
        }
        // A pause ends with the snapshots that it holds up.
        isPaused &= passes.stream().anyMatch(pass -> !pass.isOwed);
    }
}
