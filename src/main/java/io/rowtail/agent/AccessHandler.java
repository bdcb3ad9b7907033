package io.rowtail.agent;

import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import java.util.Map;
import java.util.function.Supplier;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Finds out who asks, counts the connection and any refusal as theirs, and lets none but {@code /health} by without a token. */
final class AccessHandler extends Handler.Abstract {
    private final Tokens tokens;
    private final ConnectionLimit connections;
    private final RefusalLog refusals;
    private final ApiRoutes routes;

    AccessHandler(Tokens tokens, ConnectionLimit connections, RefusalLog refusals, ApiRoutes routes) {
        this.tokens = tokens;
        this.connections = connections;
        this.refusals = refusals;
        this.routes = routes;
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) {
        String header = request.getHeaders().get(HttpHeader.AUTHORIZATION);
        Supplier<Grant> grant = () -> tokens.grant(header);
        String bearer = bearer(grant);
        connections.usedBy(bearer, request.getConnectionMetaData().getConnection());
        String path = Request.getPathInContext(request);
        ApiCall call = new ApiCall(request, response, callback, error -> {
            boolean isMereAnswer =
                    error == ApiError.NOT_FOUND && request.getMethod().equals("GET");
            if (error != ApiError.RETRY && !isMereAnswer) {
                // Not the message, which can quote a mask's salt.
                refusals.add(
                        bearer,
                        "Refused %.20s %.300s of %s at %s: %d %s"
                                .formatted(
                                        request.getMethod(),
                                        path,
                                        bearer,
                                        Request.getRemoteAddr(request),
                                        error.httpStatus,
                                        error));
            }
        });
        call.attempt(() -> {
            if (path.equals("/health")) {
                call.answer(Map.of("status", "up"));
            } else {
                routes.route(call, path, grant);
            }
        });
        return true;
    }

    private static String bearer(Supplier<Grant> grant) {
        try {
            return grant.get().bearer();
        } catch (ApiException none) {
            return ConnectionLimit.STRANGER;
        }
    }
}
