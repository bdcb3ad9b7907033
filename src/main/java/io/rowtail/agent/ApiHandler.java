package io.rowtail.agent;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.CompactWriter;
import io.rowtail.agent.protocol.DatabaseSchema;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.diff.Row;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Checks the token, and routes the requests of docs/agent.md. */
final class ApiHandler extends Handler.Abstract {
    private static final Pattern SUBSCRIPTION =
            Pattern.compile("/v1/subscriptions/([A-Za-z0-9_-][A-Za-z0-9._-]{0,248})(/[a-z]+)?");
    private static final Set<String> PARAMETERS = Set.of("database", "reader", "consumer", "table", "limit");
    private static final int MAX_SAMPLE_ROWS = 1000;
    private static final int MAX_NOTES_LENGTH = 4 << 20;
    private static final Map<String, String> DONE = Map.of();

    private final AccessToken token;
    private final ServedDatabases databases;
    private final ImposedHiding hiding;
    private final Subscriptions subscriptions;

    ApiHandler(AccessToken token, ServedDatabases databases, ImposedHiding hiding, Subscriptions subscriptions) {
        this.token = token;
        this.databases = databases;
        this.hiding = hiding;
        this.subscriptions = subscriptions;
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) {
        ApiCall call = new ApiCall(request, response, callback);
        call.attempt(() -> route(call, request.getMethod(), Request.getPathInContext(request)));
        return true;
    }

    private void route(ApiCall call, String method, String path) throws IOException {
        if (path.equals("/health")) {
            call.answer(Map.of("status", "up"));
            return;
        }
        if (!token.isIn(call.request().getHeaders().get(HttpHeader.AUTHORIZATION))) {
            throw ApiError.UNAUTHORIZED.because(
                    "The token is missing or wrong. It is the content of the agent's --token-file.");
        }
        Matcher named = SUBSCRIPTION.matcher(path);
        if (named.matches()) {
            Subscriptions.Key key = new Subscriptions.Key(named.group(1), database(call));
            try {
                routeSubscription(call, method + " " + requireNonNullElse(named.group(2), "/"), key);
            } catch (ApiException e) {
                // A reader whose subscription is gone learns what that means for it when it opens again.
                throw e.error == ApiError.NOT_FOUND && call.parameter("reader") != null
                        ? ApiError.RETRY.because(String.valueOf(e.getMessage()))
                        : e;
            }
            return;
        }
        switch (method + " " + path) {
            case "GET /metrics" ->
                call.answer(AgentMetrics.CONTENT_TYPE, out -> AgentMetrics.write(subscriptions.statuses(), out));
            case "GET /v1/databases" -> call.answer(databases.list());
            case "GET /v1/hiding" -> call.answer(hiding.digest());
            case "GET /v1/schema" -> call.answer(hiding.show(databases.schema(database(call))));
            case "POST /v1/check" -> call.answer(check(call.body(Messages.Check.class)));
            case "GET /v1/subscriptions" -> call.answer(new Messages.SubscriptionList(subscriptions.statuses()));
            default -> throw unknown();
        }
    }

    private DatabaseSchema.Checked check(Messages.Check request) {
        SettingsCheck.check(request);
        return databases
                .schema(request.databases(), request.fleet())
                .map(schema -> hiding.check(request.query(), schema))
                .orElse(DatabaseSchema.Checked.NOTHING);
    }

    private void routeSubscription(ApiCall call, String action, Subscriptions.Key key) throws IOException {
        call.allowParameters(action.equals("GET /changes") ? ChangesCall.PARAMETERS : PARAMETERS);
        if (action.equals("PUT /")) {
            call.answer(subscriptions.open(key, call.body(Messages.Open.class)));
            return;
        }
        Subscription subscription = subscriptions.get(key);
        String reader = call.parameter("reader");
        switch (action) {
            case "GET /" -> {
                subscription.refreshClock();
                call.answer(subscription.status());
            }
            case "GET /changes" -> new ChangesCall(call, subscription).run();
            case "POST /acknowledge" -> {
                subscription.acknowledge(reader, call.body(Messages.Acknowledgement.class));
                call.answer(subscription.status());
            }
            case "GET /sample" -> {
                String table = requireNonNullElse(call.parameter("table"), "");
                int limit = call.number("limit", 1, 1, MAX_SAMPLE_ROWS);
                List<Row> rows = subscription.withStream(reader, stream -> stream.sample(table, limit));
                call.answer(ChangesCall.LINES, out -> CompactWriter.writeRows(rows, out));
            }
            default -> {
                change(call, action, key, subscription);
                call.answer(DONE);
            }
        }
    }

    private void change(ApiCall call, String action, Subscriptions.Key key, Subscription subscription)
            throws IOException {
        String reader = call.parameter("reader");
        switch (action) {
            case "DELETE /" -> subscriptions.drop(key);
            case "POST /close" -> subscription.close(reader, call.body(Messages.Acknowledgement.class));
            case "POST /reset" -> subscription.requestReset();
            case "POST /pause" -> subscription.pause(call.parameter("consumer"));
            case "POST /notes" -> {
                Map<String, String> notes =
                        requireNonNullElse(call.body(Messages.Notes.class).notes(), Map.of());
                subscription.withStream(reader, stream -> {
                    if (stream.notes().toString().length() > MAX_NOTES_LENGTH) {
                        throw ApiError.TOO_LARGE.because("A subscription keeps at most 4 MiB of notes.");
                    }
                    stream.putNotes(notes);
                    return DONE;
                });
            }
            default -> throw unknown();
        }
    }

    private String database(ApiCall call) {
        return Optional.ofNullable(call.parameter("database"))
                .or(databases::only)
                .orElseThrow(() -> ApiError.BAD_REQUEST.because(
                        "Add the parameter database, with one of the names from GET /v1/databases."));
    }

    private static ApiException unknown() {
        return ApiError.NOT_FOUND.because("The API has no such method and path; see agent.md. A subscription's name is "
                + "up to 249 ASCII letters, digits, '.', '_' and '-', with no '.' first.");
    }
}
