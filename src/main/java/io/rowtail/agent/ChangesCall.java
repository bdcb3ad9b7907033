package io.rowtail.agent;

import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.ChangeLines;
import io.rowtail.agent.protocol.CompactReader.Page;
import io.rowtail.agent.protocol.CompactWriter;
import io.rowtail.agent.protocol.PositionText;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A request for changes, which waits for some without taking a thread. */
final class ChangesCall {
    static final Set<String> PARAMETERS = Set.of("database", "reader", "from", "wait", "limit", "bytes", "format");
    static final String LINES = "application/x-ndjson";

    private static final int MAX_WAIT_SECONDS = 25;
    private static final int MAX_EVENTS = 100_000;
    private static final int MAX_BYTES = 1 << 20;

    private final ApiCall call;
    private final AnswerBuffers buffers;
    private final Runnable checkAccess;
    private final Subscription subscription;
    private final boolean isCompact;
    private final int maxEvents;
    private final int maxBytes;
    private final long deadlineNanos;
    private final long request;

    /** @param checkAccess throws if the token has been withdrawn during the wait */
    ChangesCall(ApiCall call, AnswerBuffers buffers, Runnable checkAccess, Subscription subscription) {
        this.call = call;
        this.buffers = buffers;
        this.checkAccess = checkAccess;
        this.subscription = subscription;
        String format = call.parameter("format");
        isCompact = "compact".equals(format);
        if (format != null && !isCompact) {
            throw ApiError.BAD_REQUEST.because("Leave format out, to get JSON Lines.");
        }
        maxEvents = call.number("limit", 1, MAX_EVENTS, MAX_EVENTS);
        maxBytes = call.number("bytes", 1, MAX_BYTES, MAX_BYTES);
        deadlineNanos = System.nanoTime()
                + TimeUnit.SECONDS.toNanos(call.number("wait", 0, MAX_WAIT_SECONDS, MAX_WAIT_SECONDS));
        String from = call.parameter("from");
        request = subscription.seek(call.parameter("reader"), from == null ? null : PositionText.parse(from));
    }

    void run() {
        buffers.answer(call, LINES, this::writePage);
    }

    /** If it is better to wait, it writes nothing, returns false, and has the call run again later. */
    @SuppressWarnings("FutureReturnValueIgnored") // The call is told of each failure.
    private boolean writePage(OutputStream out) throws IOException {
        checkAccess.run();
        CompletableFuture<Void> news = subscription.news();
        Page page = next();
        boolean hasNews = !page.events().isEmpty() || (isCompact && page.end().status() != null);
        long leftNanos = deadlineNanos - System.nanoTime();
        if (!hasNews && leftNanos > 0) {
            news.completeOnTimeout(null, leftNanos, TimeUnit.NANOSECONDS).thenRun(this::run);
            return false;
        }
        if (isCompact) {
            CompactWriter.writePage(page.events(), page.end(), out);
        } else {
            ChangeLines.write(page.events(), out);
        }
        return true;
    }

    private Page next() {
        try {
            return subscription.next(request, maxEvents, maxBytes);
        } catch (ApiException e) {
            checkAccess.run(); // Withdrawing the token closes its reader too, and is then the cause to name.
            throw e;
        }
    }
}
