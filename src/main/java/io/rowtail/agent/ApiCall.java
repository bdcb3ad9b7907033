package io.rowtail.agent;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.StreamLostException;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.Messages;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.ByteBufferPool;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.Fields;
import org.jspecify.annotations.Nullable;

/**
 * One request and its answer. It is answered once, on any thread.
 *
 * @param refusals hears of each error that is answered
 */
record ApiCall(Request request, Response response, Callback callback, Consumer<ApiError> refusals) {
    private static final System.Logger LOG = System.getLogger(ApiCall.class.getName());
    private static final int WRITE_BYTES = 32 << 10;
    private static final int MAX_BODY_BYTES = 256 << 10;

    /** A misspelt field must not be passed over, as it may have been meant to hide something. */
    static final ObjectMapper STRICT = Messages.JSON
            .copy()
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
            .setDefaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL));

    interface Work {
        void run() throws IOException;
    }

    /** Answers with whatever the work throws. */
    void attempt(Work work) {
        try {
            work.run();
        } catch (IOException consumerHasGone) {
            callback.failed(consumerHasGone);
        } catch (OutOfMemoryError e) {
            String message = "The agent is out of memory. Raise its heap, as in JAVA_OPTS=-Xmx256m.";
            LOG.log(System.Logger.Level.WARNING, message);
            fail(ApiError.RETRY.because(message));
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        if (cause instanceof HttpException || response.isCommitted()) {
            callback.failed(cause);
        } else {
            refuse(cause);
        }
    }

    /** Answers for the server, which has refused a request before the API saw it, or has met an error of its own. */
    static boolean explainStatus(Request request, Response response, Callback callback) throws IOException {
        int status = response.getStatus();
        ApiError error = switch (status) {
            case HttpStatus.URI_TOO_LONG_414, HttpStatus.REQUEST_HEADER_FIELDS_TOO_LARGE_431 -> ApiError.TOO_LARGE;
            case HttpStatus.REQUEST_TIMEOUT_408 -> ApiError.RETRY;
            default -> HttpStatus.isServerError(status) ? ApiError.RETRY : ApiError.BAD_REQUEST;
        };
        String message = error == ApiError.BAD_REQUEST
                ? "The request is not valid HTTP. Check its path, and that no carriage return follows the token."
                : HttpStatus.getMessage(status) + ".";
        response.setStatus(error.httpStatus);
        new ApiCall(request, response, callback, unused -> {}).answer(new Messages.Failure(error, message));
        return true;
    }

    private void refuse(Throwable cause) {
        ApiError error = cause instanceof ApiException known
                ? known.error
                : cause instanceof RetriableException
                        ? ApiError.RETRY
                        : cause instanceof StreamLostException
                                ? ApiError.LOST
                                : cause instanceof RowtailException ? ApiError.REFUSED : ApiError.INTERNAL;
        String message = String.valueOf(cause.getMessage());
        if (error == ApiError.INTERNAL) {
            LOG.log(System.Logger.Level.WARNING, "A request failed", cause);
            message = "The agent has met an unexpected error. Its log has more.";
        } else if (error == ApiError.UNAUTHORIZED) {
            response.getHeaders().put(HttpHeader.WWW_AUTHENTICATE, "Bearer");
        }
        refusals.accept(error);
        response.setStatus(error.httpStatus);
        try {
            answer(new Messages.Failure(error, message));
        } catch (IOException e) {
            callback.failed(e);
        }
    }

    /** Refuses a query with any other parameter, or one of these twice. */
    void allowParameters(Set<String> names) {
        for (Fields.Field field : parameters()) {
            if (!names.contains(field.getName()) || field.hasMultipleValues()) {
                throw ApiError.BAD_REQUEST.because("The parameters here are, each at most once: " + names);
            }
        }
    }

    @Nullable
    String parameter(String name) {
        return parameters().getValue(name);
    }

    private Fields parameters() {
        try {
            return Request.extractQueryParameters(request);
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw ApiError.BAD_REQUEST.because("The query is not percent-encoded UTF-8.");
        }
    }

    int number(String name, int least, int usual, int most) {
        String text = parameter(name);
        int number = text == null ? usual : text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : -1;
        if (number < least || number > most) {
            throw ApiError.BAD_REQUEST.because("%s is a whole number from %d to %d.".formatted(name, least, most));
        }
        return number;
    }

    /** No body is as an empty object. */
    <T> T body(Class<T> type) throws IOException {
        return body(type, MAX_BODY_BYTES);
    }

    <T> T body(Class<T> type, int maxBytes) throws IOException {
        byte[] bytes = request.getLength() > maxBytes
                ? null
                : Content.Source.asInputStream(request).readNBytes(maxBytes + 1);
        if (bytes == null || bytes.length > maxBytes) {
            throw ApiError.TOO_LARGE.because("A request's body is at most %d bytes.".formatted(maxBytes));
        }
        try {
            T body = STRICT.readValue(bytes.length == 0 ? new byte[] {'{', '}'} : bytes, type);
            return body != null ? body : STRICT.readValue("{}", type);
        } catch (JacksonException e) {
            throw ApiError.BAD_REQUEST.because("The body is not the JSON that is expected: " + e.getOriginalMessage());
        }
    }

    void answer(Object json) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        Messages.JSON.writeValue(line, json);
        line.write('\n');
        answer("application/json", line.toByteArray());
    }

    /** For work that can take long. Meanwhile it sends blanks, which JSON ignores, since silence means a cut link. */
    void answerSlowly(Supplier<Object> work) throws IOException {
        CompletableFuture<Object> result =
                CompletableFuture.supplyAsync(work, request.getComponents().getExecutor());
        describe("application/json");
        // Not closed after a failure, which would make half an answer look whole.
        OutputStream out = Content.Sink.asOutputStream(response);
        while (result.copy().completeOnTimeout(null, 5, TimeUnit.SECONDS).join() == null) {
            out.write(' ');
        }
        out.write(Messages.JSON.writeValueAsBytes(result.join()));
        out.close();
        callback.succeeded();
    }

    void answer(String contentType, byte[] bytes) {
        send(contentType, new ByteArrayInputStream(bytes), bytes.length, () -> {});
    }

    /**
     * Returns at once, and takes no thread while the consumer does not read.
     *
     * @param done runs once the content is no longer needed, whether or not it has arrived
     */
    void send(String contentType, InputStream content, long length, Runnable done) {
        describe(contentType).put(HttpHeader.CONTENT_LENGTH, length);
        ByteBufferPool.Sized buffers =
                new ByteBufferPool.Sized(request.getComponents().getByteBufferPool(), false, WRITE_BYTES);
        // Closing the connection with some of a body unread resets it, and a client that is still sending loses the
        // answer.
        Callback sent = Callback.from(() -> Content.Source.consumeAll(request, callback), callback::failed);
        Content.copy(Content.Source.from(buffers, content), response, Callback.from(done, sent));
    }

    private HttpFields.Mutable describe(String contentType) {
        return response.getHeaders()
                .put(HttpHeader.CONTENT_TYPE, contentType)
                .put(HttpHeader.CACHE_CONTROL, "no-store")
                .put(Messages.AGENT_HEADER, "1");
    }
}
