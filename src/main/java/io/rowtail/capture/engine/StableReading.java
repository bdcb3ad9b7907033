package io.rowtail.capture.engine;

import io.rowtail.format.PageSource;
import io.rowtail.live.FrozenDatabase;
import io.rowtail.live.StableVersion;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Reads one version of a database, although nothing keeps the application from changing it. A reading that was disturbed is
 * repeated. After a second of that, it is made from a {@link PrivateCopy}.
 */
public final class StableReading {
    private static final long IN_PLACE_NANOS = 1_000_000_000;

    private StableReading() {}

    /** The reader may run several times, and only its last result counts. */
    public static <T> T of(Path database, Function<PageSource, T> reader) {
        return of(database, () -> FrozenDatabase.open(database), reader);
    }

    /** The same for a few pages; see {@link FrozenDatabase#glance}. */
    public static <T> T brief(Path database, Function<PageSource, T> reader) {
        return of(database, () -> FrozenDatabase.glance(database), reader);
    }

    private static <T> T of(Path database, Supplier<StableVersion> inPlace, Function<PageSource, T> reader) {
        long start = System.nanoTime();
        do {
            try (StableVersion version = inPlace.get()) {
                try {
                    T result = version.isIntact() ? reader.apply(version) : null;
                    if (result != null && version.isIntact()) {
                        return result;
                    }
                } catch (RuntimeException e) {
                    if (version.isIntact()) {
                        throw e;
                    }
                }
            }
        } while (System.nanoTime() - start < IN_PLACE_NANOS);
        try (StableVersion copy = PrivateCopy.of(database)) {
            return reader.apply(copy);
        }
    }
}
