package io.rowtail.support;

import java.util.function.BiConsumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.stream.Stream;

/**
 * Lets a front end take over what the engine logs. The engine uses {@link System.Logger}, which the JDK hands to
 * {@code java.util.logging}, and so to stderr, unless the application has installed another backend.
 */
public final class EngineLog {
    /** Held here, because a logger that is collected loses its settings. */
    private static final Logger ROOT = Logger.getLogger("io.rowtail");

    private EngineLog() {}

    /** Sends each record from this level up, with its text, to the listener alone. It runs on the thread that logs. */
    public static synchronized void sendTo(Level level, BiConsumer<LogRecord, String> listener) {
        Handler[] former = ROOT.getHandlers();
        ROOT.addHandler(new Handler() {
            @Override
            public void publish(LogRecord record) {
                listener.accept(record, new SimpleFormatter().formatMessage(record));
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
        Stream.of(former).forEach(ROOT::removeHandler);
        ROOT.setUseParentHandlers(false);
        ROOT.setLevel(level);
    }
}
