package io.rowtail.threephase.changeset;

import io.rowtail.capture.Transaction;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.SqlSession;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;

/** Rowtail's connection, with the test's own action before each transaction. */
final class Crashing extends SqlSession {
    /** One row in each transaction, for as many gaps as there can be. */
    static final Pace ROW_BY_ROW = new Pace(Duration.ZERO, Duration.ZERO);

    private final Runnable gap;

    static final class Crash extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    Crashing(Path file, Runnable gap) {
        super(file, Duration.ZERO);
        this.gap = gap;
        execute("PRAGMA synchronous = OFF");
    }

    @Override
    public Transaction write() {
        gap.run();
        return super.write();
    }

    @Override
    public <T> T read(Supplier<T> work) {
        gap.run();
        return super.read(work);
    }

    @Override
    public void copyTo(Path target) {
        gap.run();
        super.copyTo(target);
    }
}
