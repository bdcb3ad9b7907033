package io.rowtail.wal;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.WatchService;
import java.util.List;

/** Rings at the first write to any of some directories. It rings only once, so a busy application does not pay for it. */
final class Doorbell {
    private final Thread listener;
    private volatile boolean listening;

    /** @param ring also runs when the bell is cancelled, or if the directories cannot be watched */
    Doorbell(List<Path> directories, Runnable ring) {
        listener = new Thread(() -> listen(directories, ring), "rowtail-doorbell");
        listener.setDaemon(true);
        listener.start();
    }

    private void listen(List<Path> directories, Runnable ring) {
        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            for (Path directory : directories) {
                directory.register(watcher, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY);
            }
            listening = true;
            watcher.take();
            listening = false;
            ring.run(); // Before the close, which takes milliseconds.
        } catch (IOException | InterruptedException e) {
            listening = false;
            ring.run();
        }
    }

    /** Whether it will ring at the next write. */
    boolean isListening() {
        return listening;
    }

    void cancel() {
        listener.interrupt();
    }
}
