package io.rowtail.connect.task;

import io.rowtail.capture.Event;
import io.rowtail.capture.Transaction;
import io.rowtail.capture.stream.SnapshotNotice;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.SignalSettings;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.connect.record.ChangeRecord;
import io.rowtail.connect.record.Notification;
import io.rowtail.diff.RowChange;
import io.rowtail.store.Position;
import io.rowtail.support.Names;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the notifications of one database's snapshots. The stream has notices of the incremental ones, and the events of
 * an initial one show its progress by themselves. Records go among those of the rows, and so are as exact as they are.
 */
final class SnapshotNotifier {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotNotifier.class);

    private final NamedDatabase database;
    private final TaskScope scope;
    private final SignalSettings settings;

    // Of the initial snapshot.
    private @Nullable Transaction running;
    private String id = "";
    private @Nullable String table;
    private long rows;

    SnapshotNotifier(NamedDatabase database, TaskScope scope) {
        this.database = database;
        this.scope = scope;
        settings = scope.config().signals();
    }

    /**
     * Puts notifications around the records of an event of an initial snapshot.
     *
     * @param resumed the stored offset, if this is the first event after it
     */
    void initial(Event event, @Nullable SourceOffset resumed, List<ChangeRecord> records) {
        List<ChangeRecord> ahead = records.subList(0, 0);
        Transaction transaction = event.transaction();
        if (!transaction.equals(running)) {
            running = transaction;
            table = null;
            id = Names.digest(transaction.store() + " " + transaction.number());
            if (resumed == null || resumed.position().transaction() != transaction.number()) {
                sendInitial(SnapshotNotice.of(id, SnapshotNotice.Type.STARTED, List.of()), event.start(), ahead);
            }
        }
        if (event.change() instanceof RowChange change) {
            if (!change.table().name().equals(table)) {
                endTable(event.start(), ahead);
                table = change.table().name();
                sendInitial(
                        SnapshotNotice.inProgress(id, List.of(), change.table().name()), event.start(), ahead);
            }
            rows = event.index() + 1;
        }
        if (event.last()) {
            endTable(event.position(), records);
            sendInitial(SnapshotNotice.of(id, SnapshotNotice.Type.COMPLETED, List.of()), event.position(), records);
        }
    }

    void incremental(Event event, List<ChangeRecord> out) {
        send("Incremental Snapshot", SnapshotNotice.in(event.change()), event.position(), out);
    }

    private void endTable(Position at, List<ChangeRecord> out) {
        if (table != null) {
            sendInitial(SnapshotNotice.scanned(id, List.of(), table, rows, SnapshotNotice.Outcome.SUCCEEDED), at, out);
        }
    }

    private void sendInitial(SnapshotNotice notice, Position at, List<ChangeRecord> out) {
        send("Initial Snapshot", notice, at, out);
    }

    private void send(String kind, SnapshotNotice notice, Position at, List<ChangeRecord> out) {
        Map<String, String> origin =
                Map.of("connector_name", scope.config().topicPrefix(), "database", database.name());
        Notification notification = new Notification(
                notice.id(), notice.type().name(), kind, notice.with(origin).data(), System.currentTimeMillis());
        if (settings.notifies("log")) {
            LOG.info("[Notification Service] {}", notification.json());
        }
        if (settings.notifies("jmx")) {
            scope.counters().notifications.add(notification);
        }
        settings.notificationTopic()
                .ifPresent(topic -> out.add(notification.toRecord(database, new SourceOffset(at), topic)));
    }
}
