package io.rowtail.capture.engine;

import io.rowtail.support.Scheduler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * Warns, once, when the symbolic link by which a database was named leads to another file. The stream stays with the first,
 * since its consumer has not chosen the other. Thread-safe.
 */
final class LinkCheck {
    private static final long PERIOD_NANOS = 5_000_000_000L;

    private final Path given;
    private final Path followed;
    private final Scheduler scheduler;
    private final Consumer<String> warnings;
    private volatile boolean cancelled;

    /** It does nothing for a path without a link. */
    LinkCheck(Path given, Path followed, Scheduler scheduler, Consumer<String> warnings) {
        this.given = given;
        this.followed = followed;
        this.scheduler = scheduler;
        this.warnings = warnings;
        if (!given.toAbsolutePath().normalize().equals(followed)) {
            scheduler.schedule(PERIOD_NANOS, this::check);
        }
    }

    private void check() {
        if (cancelled) {
            return;
        }
        Path target = target();
        if (target.equals(followed)) {
            scheduler.schedule(PERIOD_NANOS, this::check);
        } else {
            warnings.accept(
                    "%s now leads to %s, whose changes are not sent. Rowtail still follows %s. Restart it to have it look at the link."
                            .formatted(given, target, followed));
        }
    }

    private Path target() {
        try {
            return given.toRealPath();
        } catch (IOException leadsNowhere) {
            return followed;
        }
    }

    void cancel() {
        cancelled = true;
    }
}
