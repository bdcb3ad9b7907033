package io.rowtail.agent;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.support.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the agent remembers of a subscription besides its store. It lies beside the store as {@code .<folder>.json}, and
 * only its owner can read it, as a mask's name has its salt.
 */
final class Registration {
    static final String ENDING = ".json";
    private static final int MAX_FENCED = 64;
    /** A consumer seems younger than it is, by the time that its request took to arrive. */
    private static final long START_DOUBT_MILLIS = 3000;

    public String name = "";
    public String database = "";
    public StreamOptions settings = new StreamOptions();
    public @Nullable String consumer;
    /** When that one started, by the agent's clock. */
    public long consumerStartMillis;
    /** The latest consumers before that one. */
    public List<String> fenced = new ArrayList<>();
    /** Whether the next opening without a position starts afresh. */
    public boolean resetRequested;
    /** Whether recording waits for the next opening. */
    public boolean paused;

    Subscriptions.Key key() {
        return new Subscriptions.Key(name, database);
    }

    static Path beside(Path store) {
        return store.resolveSibling("." + store.getFileName() + ENDING);
    }

    static Registration read(Path store) {
        try {
            return Messages.JSON.readValue(beside(store).toFile(), Registration.class);
        } catch (IOException e) {
            // The parser's message could quote a salt.
            throw new RowtailException(
                    "Cannot read %s (%s). Restore it, or move it and the store %s out of the state directory."
                            .formatted(beside(store), e.getClass().getSimpleName(), store));
        }
    }

    /**
     * Whether a later consumer has the subscription. That the asker has never had it proves nothing, as it may have been
     * cut off since its start. So their starts are compared too, unless the agent's clock has been set back.
     */
    boolean fences(@Nullable String asker, long startMillis) {
        return fenced.contains(asker)
                || (!Objects.equals(asker, consumer)
                        && startMillis < consumerStartMillis - START_DOUBT_MILLIS
                        && consumerStartMillis <= System.currentTimeMillis());
    }

    void passTo(@Nullable String next, long startMillis) {
        if (consumer != null && consumer.equals(next)) {
            return;
        }
        if (consumer != null) {
            fenced.add(consumer);
            fenced.subList(0, Math.max(0, fenced.size() - MAX_FENCED)).clear();
        }
        consumer = next;
        consumerStartMillis = startMillis;
    }

    void write(Path store) {
        Path file = beside(store);
        Path draft = store.resolveSibling("." + store.getFileName() + ".new");
        try {
            Files.deleteIfExists(draft);
            Files.createFile(draft, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            DurableFiles.replace(file, Files.write(draft, Messages.JSON.writeValueAsBytes(this)));
        } catch (IOException e) {
            throw new RowtailException("Cannot write %s: %s. Put that right; nothing is lost.".formatted(file, e), e);
        }
    }
}
