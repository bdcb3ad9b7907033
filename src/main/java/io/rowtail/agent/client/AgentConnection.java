package io.rowtail.agent.client;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.store.StoreLostException;
import io.rowtail.support.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Sends requests to one agent, and turns each way in which they fail into the exception that says what to do. */
final class AgentConnection {
    /** A link that has been cut gives no error, only silence. */
    static final long SILENCE_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** Unless told, the HTTP client starts a thread for each of a fleet's streams. */
    private static final int THREADS = 4;

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /** A request that is under way. */
    final class Exchange {
        /** The body of a successful answer, or else a {@link RowtailException}. */
        final CompletableFuture<byte[]> answer = new CompletableFuture<>();

        private final ByteArrayOutputStream body = new ByteArrayOutputStream();
        private final CompletableFuture<HttpResponse<Void>> response;
        private volatile long heardAtNanos = System.nanoTime();

        @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the answer.
        private Exchange(HttpRequest request) {
            response = http.sendAsync(request, HttpResponse.BodyHandlers.ofByteArrayConsumer(part -> {
                heardAtNanos = System.nanoTime();
                part.ifPresent(body::writeBytes);
            }));
            response.whenComplete((head, failure) -> {
                if (failure != null) {
                    answer.completeExceptionally(explain(failure));
                    return;
                }
                isAnswering = true;
                if (head.headers().firstValue(Messages.AGENT_HEADER).isEmpty()) {
                    // A proxy can say anything while the agent behind it restarts.
                    answer.completeExceptionally(unreachable(
                            "the answer, with status %d, is not from an agent of this version or a later one"
                                    .formatted(head.statusCode())));
                } else if (head.statusCode() == 200) {
                    answer.complete(body.toByteArray());
                } else {
                    answer.completeExceptionally(refusal(head.statusCode(), body.toByteArray()));
                }
            });
        }

        void failIfSilent() {
            if (!answer.isDone() && System.nanoTime() - heardAtNanos > SILENCE_NANOS) {
                isAnswering = false;
                answer.completeExceptionally(unreachable("it does not answer"));
                cancel();
            }
        }

        void cancel() {
            response.cancel(true);
        }
    }

    private final URI url;
    private final AccessToken token;
    private final HttpClient http;
    /** False from a request that has met silence until the next answer. */
    private volatile boolean isAnswering = true;

    AgentConnection(URI url, AccessToken token, @Nullable TrustStore trust) {
        this.url = url;
        this.token = token;
        HttpClient.Builder builder = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(CONNECT_TIMEOUT)
                .executor(Threads.pool("rowtail-client", THREADS));
        http = (trust == null ? builder : builder.sslContext(trust.context())).build();
    }

    Exchange start(String method, String target, @Nullable Object body) {
        try {
            return new Exchange(HttpRequest.newBuilder(URI.create(url + "/v1/" + target))
                    .header("Authorization", token.header())
                    .method(
                            method,
                            body == null
                                    ? BodyPublishers.noBody()
                                    : BodyPublishers.ofByteArray(Messages.JSON.writeValueAsBytes(body)))
                    .build());
        } catch (IOException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Waits for the answer. */
    byte[] call(String method, String target, @Nullable Object body) {
        Exchange exchange = start(method, target, body);
        try {
            while (true) {
                try {
                    return exchange.answer.get(1, TimeUnit.SECONDS);
                } catch (TimeoutException e) {
                    exchange.failIfSilent();
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RowtailException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            exchange.cancel();
            Thread.currentThread().interrupt();
            throw unreachable("the wait for it was interrupted");
        }
    }

    <T> T call(String method, String target, @Nullable Object body, Class<T> answer) {
        try {
            return Messages.JSON.readValue(call(method, target, body), answer);
        } catch (IOException e) {
            throw notAnAgent(200);
        }
    }

    /** Sends what need not arrive. It waits a moment, unless the agent has stopped answering. */
    void tell(String method, String target, @Nullable Object body) {
        Exchange exchange = start(method, target, body);
        if (isAnswering) {
            isAnswering = exchange.answer
                    .handle((answer, failure) -> true)
                    .completeOnTimeout(false, 2, TimeUnit.SECONDS)
                    .join();
        }
        CompletableFuture.delayedExecutor(SILENCE_NANOS, TimeUnit.NANOSECONDS).execute(exchange::cancel);
    }

    /** The parser's own message is left out, as it can quote a row. */
    RowtailException notAnAgent(int status) {
        return new RowtailException(
                "%s answers with status %d, but not as a Rowtail agent of this version does. Check the URL."
                        .formatted(url, status));
    }

    private RowtailException refusal(int status, byte[] body) {
        Messages.Failure failure;
        try {
            failure = Messages.JSON.readValue(body, Messages.Failure.class);
        } catch (IOException e) {
            failure = null;
        }
        if (failure == null || failure.error() == null) {
            return notAnAgent(status);
        }
        return switch (failure.error()) {
            case RETRY -> new AgentUnavailableException(failure.message());
            case LOST -> new StoreLostException(failure.message());
            default -> failure.error().because("The agent at %s says: %s".formatted(url, failure.message()));
        };
    }

    private RowtailException explain(Throwable failure) {
        Throwable first = requireNonNullElse(failure.getCause(), failure);
        for (Throwable cause = first; cause != null; cause = cause.getCause()) {
            if (cause instanceof CertificateException) {
                return new UntrustedAgentException(
                        ("The certificate of %s is not trusted: %s. Put it, or its authority's, in the trust store, and "
                                        + "use a host name that it lists.")
                                .formatted(url, cause.getMessage()),
                        cause);
            }
        }
        return unreachable(
                first instanceof ConnectException || first instanceof HttpConnectTimeoutException
                        ? "no connection"
                        : requireNonNullElse(first.getMessage(), first.toString()));
    }

    private AgentUnavailableException unreachable(String cause) {
        return new AgentUnavailableException(
                ("Cannot reach the agent at %s: %s. Check that rowtail serve runs, that its --listen address can be "
                                + "reached from here, and that the URL has https exactly if it uses TLS.")
                        .formatted(url, cause));
    }
}
