package io.rowtail.support;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What is wrong with something that is tried again and again, so that each cause is reported once. Thread-safe. */
public final class LastProblem {
    private final AtomicReference<@Nullable String> message = new AtomicReference<>();

    /** Returns whether that is news. */
    public boolean set(@Nullable String next) {
        return !Objects.equals(message.getAndSet(next), next);
    }

    public Optional<String> get() {
        return Optional.ofNullable(message.get());
    }

    public void clear() {
        message.set(null);
    }
}
