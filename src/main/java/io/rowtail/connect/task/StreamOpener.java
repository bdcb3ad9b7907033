package io.rowtail.connect.task;

import io.rowtail.capture.ChangeStream;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.store.Position;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens one database's stream. */
interface StreamOpener {
    /** While Kafka is down, {@code closeInOutage} stands in for closing: it may go on recording for a time. */
    record Opened(ChangeStream stream, Consumer<Duration> closeInOutage) {}

    Opened open(NamedDatabase database, @Nullable Position stored, OpenReason reason, Runnable wakeUp);
}
