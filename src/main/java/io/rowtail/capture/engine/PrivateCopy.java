package io.rowtail.capture.engine;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.format.PageSource;
import io.rowtail.live.StableVersion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** A database that does not stand still, recorded into a temporary store as far as its first version. */
public final class PrivateCopy implements StableVersion {
    private static final long NAP_NANOS = 2_000_000;

    private final Recording recording;
    private final PageSource version;

    private PrivateCopy(Recording recording) {
        this.recording = recording;
        recording.start();
        while (!recording.store.isReady()) {
            Throwable failure = recording.failure();
            Object problem = failure != null
                    ? failure.getMessage()
                    : recording.status(null).problem();
            if (failure != null || problem != null) {
                throw new RowtailException(
                        "%s keeps changing, and cannot be copied: %s".formatted(recording.store.database(), problem));
            }
            LockSupport.parkNanos(NAP_NANOS);
        }
        try {
            recording.stop();
            version = recording.store.version(recording.store.head().number());
        } catch (IOException e) {
            throw recording.store.failure(e);
        }
    }

    public static PrivateCopy of(Path database) {

        Recording recording = Recording.open(
                database, StreamOptions.Start.WHERE_ACKNOWLEDGED, StoreOptions.TEMPORARY, Engine.SHARED, null);
        try {
            return new PrivateCopy(recording);
        } catch (RuntimeException e) {
            try (recording) {
                throw e;
            }
        }
    }

    @Override
    public String name() {
        return version.name();
    }

    @Override
    public int pageSize() {
        return version.pageSize();
    }

    @Override
    public int pageCount() {
        return version.pageCount();
    }

    @Override
    public synchronized void read(int first, int count, byte[] buffer) {
        for (int i = 0; i < count; i++) {
            System.arraycopy(version.page(first + i), 0, buffer, i * pageSize(), pageSize());
        }
    }

    @Override
    public boolean isIntact() {
        return true;
    }

    @Override
    public boolean isInUse() {
        return false;
    }

    @Override
    public void close() {
        recording.close();
    }
}
