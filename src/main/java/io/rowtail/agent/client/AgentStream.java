package io.rowtail.agent.client;

import io.rowtail.agent.client.AgentConnection.Exchange;
import io.rowtail.agent.protocol.CompactReader;
import io.rowtail.agent.protocol.CompactReader.Page;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.agent.protocol.PositionText;
import io.rowtail.capture.Event;
import io.rowtail.capture.Status;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.capture.stream.Lag;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.mapping.Survey;
import io.rowtail.schema.Table;
import io.rowtail.store.Position;
import io.rowtail.support.LruCache;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One opening of an agent's subscription. It fetches a little ahead of its reader, with a request that waits at the
 * agent and takes no thread here. Any failure ends it, once the events that have arrived are polled. Thread-safe.
 */
final class AgentStream implements ChangeStream {
    private static final int WAIT_SECONDS = 5;
    private static final int PAGES_AHEAD = 2;
    /** Shared among a client's streams, so that a fleet takes little more memory than one database. */
    private static final int PAGE_BYTES = 1 << 20;

    private static final int MIN_PAGE_BYTES = 16 << 10;
    private static final int SHARED_TABLES = 4096;
    private static final long TEND_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final AgentConnection connection;
    private final UnaryOperator<String> targets;
    private final AtomicInteger openStreams;
    private final Runnable wakeUp;
    private final LruCache<Table, Table> tables = new LruCache<>(SHARED_TABLES);

    /**
     * Not this object, which a reader may lock while it waits for an answer. Answers can all arrive on one thread, so one
     * that waited for that lock would hold up the reader's own.
     */
    private final Object lock = new Object();

    // Guarded by the lock.
    private final Deque<Page> pages = new ArrayDeque<>();
    private final Map<String, String> notes;
    private int takenOfFirstPage;
    private @Nullable Position received;
    private @Nullable Exchange fetching;
    private @Nullable Exchange acknowledging;
    private Messages.Acknowledgement done = new Messages.Acknowledgement(null, null);
    private Lag unreadAtAgent = Lag.NONE;
    private @Nullable RuntimeException failure;
    private boolean closed;
    /** Whether the agent had nothing more when it last answered. */
    private boolean isLevel;

    private Status status;
    /** As of the events that have been polled, which the status is ahead of. */
    private Status polled;

    /** @param targets gives the path and query of an action */
    AgentStream(
            AgentConnection connection,
            UnaryOperator<String> targets,
            Messages.Opened opened,
            AtomicInteger openStreams,
            Runnable wakeUp) {
        this.connection = connection;
        this.targets = targets;
        this.openStreams = openStreams;
        this.wakeUp = wakeUp;
        notes = new HashMap<>(opened.notes());
        status = opened.status();
        polled = status;
    }

    AgentStream start() {
        openStreams.incrementAndGet();
        fetch();
        Engine.SHARED.timer().schedule(TEND_NANOS, this::tend);
        return this;
    }

    @Override
    public List<Event> poll(int maxEvents) {
        synchronized (lock) {
            Page page = pages.peek();
            if (page == null) {
                if (failure != null) {
                    throw failure;
                }
                return List.of();
            }
            int from = takenOfFirstPage;
            takenOfFirstPage += Math.min(maxEvents, page.events().size() - from);
            List<Event> events = page.events().subList(from, takenOfFirstPage);
            dropTakenPages();
            fetch();
            if (!pages.isEmpty() || failure != null) {
                wakeUp.run();
            }
            return events;
        }
    }

    private void dropTakenPages() {
        while (!pages.isEmpty() && takenOfFirstPage == pages.element().events().size()) {
            Messages.PageEnd end = pages.remove().end();
            takenOfFirstPage = 0;
            Status then = end.status();
            if (then != null) {
                polled = end.sameTables()
                        ? then.withProgress(
                                polled.tables(), then.snapshotPending(), then.snapshotTablesLeft(), polled.withheld())
                        : then;
            }
            unreadAtAgent = end.unread();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Each outcome is handled.
    private void fetch() {
        synchronized (lock) {
            if (fetching != null || pages.size() >= PAGES_AHEAD || hasEnded()) {
                return;
            }
            int bytes = Math.max(MIN_PAGE_BYTES, PAGE_BYTES / openStreams.get());
            String query = "&format=compact&wait=" + WAIT_SECONDS + "&bytes=" + bytes
                    + (received == null ? "" : "&from=" + PositionText.format(received));
            Exchange exchange = connection.start("GET", targets.apply("changes") + query, null);
            fetching = exchange;
            exchange.answer.thenAccept(this::receive).exceptionally(this::fail);
        }
    }

    private void receive(byte[] answer) {
        Page page;
        try {
            page = new CompactReader(answer, this::shared).page();
        } catch (IOException e) {
            throw connection.notAnAgent(200);
        }
        synchronized (lock) {
            if (!page.events().isEmpty()) {
                received = page.events().get(page.events().size() - 1).position();
            }
            status = page.end().status() == null ? status : page.end().status();
            isLevel = page.events().isEmpty() && page.end().unread().isNone();
            pages.add(page);
            dropTakenPages();
            fetching = null;
        }
        wakeUp.run();
        fetch();
    }

    private Table shared(Table table) {
        synchronized (tables) {
            return tables.get(table, first -> first);
        }
    }

    private @Nullable Void fail(Throwable wrapped) {
        synchronized (lock) {
            if (!hasEnded()) {
                failure = wrapped.getCause() instanceof RuntimeException cause
                        ? cause
                        : new IllegalStateException(wrapped);
                wakeUp.run();
            }
            return null;
        }
    }

    private boolean hasEnded() {
        return closed || failure != null;
    }

    /** Notices silence, and keeps in touch while the reader is too far behind for anything to be fetched. */
    private void tend() {
        synchronized (lock) {
            if (!hasEnded()) {
                Stream.of(fetching, acknowledging).flatMap(Stream::ofNullable).forEach(Exchange::failIfSilent);
                if (fetching == null) {
                    sendAcknowledgement();
                }
                Engine.SHARED.timer().schedule(TEND_NANOS, this::tend);
            }
        }
    }

    @Override
    public void acknowledge(Position position) {
        synchronized (lock) {
            if (isNews(position, done.position())) {
                done = new Messages.Acknowledgement(position, done.skipTo());
                sendAcknowledgement();
            }
        }
    }

    @Override
    public void skipTo(Position position) {
        synchronized (lock) {
            if (isNews(position, done.skipTo())) {
                done = new Messages.Acknowledgement(done.position(), position);
                sendAcknowledgement();
            }
        }
    }

    private static boolean isNews(Position position, @Nullable Position known) {
        return known == null || !known.store().equals(position.store()) || position.isAfter(known);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Each outcome is handled.
    private void sendAcknowledgement() {
        if (acknowledging == null && !hasEnded()) {
            Messages.Acknowledgement sent = done;
            Exchange exchange = connection.start("POST", targets.apply("acknowledge"), sent);
            acknowledging = exchange;
            exchange.answer.thenAccept(answer -> acknowledged(sent, answer)).exceptionally(this::fail);
        }
    }

    private void acknowledged(Messages.Acknowledgement sent, byte[] answer) {
        synchronized (lock) {
            try {
                Status now = Messages.JSON
                        .readValue(answer, Messages.SubscriptionStatus.class)
                        .recording();
                status = now == null || fetching != null ? status : now;
            } catch (IOException e) {
                throw connection.notAnAgent(200);
            }
            acknowledging = null;
            if (!sent.equals(done)) {
                sendAcknowledgement();
            }
        }
    }

    @Override
    public Lag unread() {
        synchronized (lock) {
            Page page = pages.peek();
            return page == null
                    ? unreadAtAgent
                    : new Lag(page.events().get(takenOfFirstPage).transaction().seenAtMillis());
        }
    }

    @Override
    public boolean awaitsEvents() {
        synchronized (lock) {
            return !isLevel;
        }
    }

    /** Waiting once the stream has failed, which a reader that is blocked would otherwise not show. */
    @Override
    public Status status() {
        synchronized (lock) {
            Status recording = failure == null
                    ? status
                    : new Status(
                            Status.State.WAITING,
                            failure.getMessage(),
                            0,
                            0,
                            status.journalBytes(),
                            status.walBytes(),
                            List.of(),
                            false,
                            0,
                            Map.of(),
                            0);
            return recording.withProgressOf(polled);
        }
    }

    @Override
    public Survey survey(Survey questions, List<Path> others) {
        Messages.SurveyRequest request = new Messages.SurveyRequest(
                questions, others.stream().map(Path::toString).toList());
        return connection.call("POST", targets.apply("survey"), request, Survey.class);
    }

    @Override
    public Map<String, String> notes() {
        synchronized (lock) {
            return Map.copyOf(notes);
        }
    }

    @Override
    public void putNotes(Map<String, String> more) {
        send(new Messages.Notes(more, null));
    }

    @Override
    public void signal(SnapshotSignal signal, Map<String, String> more) {
        send(new Messages.Notes(more, signal.json()));
    }

    private void send(Messages.Notes more) {
        connection.call("POST", targets.apply("notes"), more);
        synchronized (lock) {
            notes.putAll(more.notes());
        }
    }

    /** The agent goes on recording. */
    @Override
    public void close() {
        Messages.Acknowledgement last;
        List<Exchange> underWay;
        synchronized (lock) {
            if (closed) {
                return;
            }
            closed = true;
            pages.clear();
            last = done;
            underWay = Stream.of(fetching, acknowledging)
                    .flatMap(Stream::ofNullable)
                    .toList();
        }
        openStreams.decrementAndGet();
        connection.tell("POST", targets.apply("close"), last);
        underWay.forEach(Exchange::cancel);
    }
}
