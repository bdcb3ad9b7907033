package io.rowtail.capture;

import static org.awaitility.Awaitility.await;

import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A capture of row changes, with ways to wait for them. */
final class Follower implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    final Capture capture;
    final List<String> warnings = new CopyOnWriteArrayList<>();

    /** How many of the transactions that have been taken were catch-ups. */
    long catchUps;

    Follower(Path database, CaptureOptions options) {
        capture = Capture.open(
                database, options.changes(change -> change instanceof RowChange).onWarning(warnings::add));
    }

    static void waitFor(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(2))
                .atMost(PATIENCE)
                .until(condition);
    }

    Follower following() {
        return in(Status.State.FOLLOWING);
    }

    Follower in(Status.State state) {
        waitFor(() -> capture.status().state() == state);
        return this;
    }

    /** Events up to and including the first that passes the test. */
    List<Event> until(Predicate<Event> last) {
        List<Event> events = new ArrayList<>();
        try {
            do {
                List<Event> next = capture.poll(1, PATIENCE);
                if (next.isEmpty()) {
                    throw new AssertionError("Nothing came after %d events; %s".formatted(events.size(), warnings));
                }
                events.addAll(next);
                Event event = next.get(0);
                catchUps += event.last() && event.transaction().kind() == Transaction.Kind.CATCH_UP ? 1 : 0;
            } while (!last.test(events.get(events.size() - 1)));
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return events;
    }

    List<Event> take(int count) {
        int[] left = {count};
        return until(event -> --left[0] == 0);
    }

    /** The events up to the end of a transaction. */
    List<Event> transaction() {
        return until(Event::last);
    }

    /** The next transaction as its kind and its changes, such as {@code COMMIT t 1,a>1,b; t >2,c}. */
    String describe() {
        return describe(transaction());
    }

    static String describe(List<Event> events) {
        return events.get(0).transaction().kind() + " "
                + events.stream()
                        .map(Follower::change)
                        .map(change -> change.table().name() + " " + text(change.before()) + ">" + text(change.after()))
                        .collect(Collectors.joining("; "));
    }

    static RowChange change(Event event) {
        return (RowChange) event.change();
    }

    static <T> T last(List<T> list) {
        return list.get(list.size() - 1);
    }

    private static String text(Row row) {
        return row == null
                ? ""
                : row.values().stream()
                        .map(value -> value instanceof Value.Int number
                                ? Long.toString(number.value())
                                : value instanceof Value.Text text ? text.value() : "?")
                        .collect(Collectors.joining(","));
    }

    @Override
    public void close() {
        capture.close();
    }
}
