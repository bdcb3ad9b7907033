package io.rowtail.agent;

import static java.util.Objects.requireNonNullElse;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.ApiException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.engine.LiveRows;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.SnapshotSignal;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.mapping.Survey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jetty.server.Request;

/** Routes the requests of docs/agent.md, each within what its token may reach. */
final class ApiRoutes {
    private static final System.Logger LOG = System.getLogger(ApiRoutes.class.getName());
    private static final Pattern SUBSCRIPTION =
            Pattern.compile("/v1/subscriptions/([A-Za-z0-9_-][A-Za-z0-9._-]{0,248})(/[a-z]+)?");
    private static final Set<String> PARAMETERS = Set.of("database", "reader", "consumer", "section");
    private static final int MAX_SURVEY_BYTES = 2 << 20;
    private static final int MAX_SIGNAL_BYTES = 4 * SnapshotSignal.MAX_LENGTH;
    private static final int MAX_NOTES_LENGTH = 4 << 20;
    private static final Map<String, String> DONE = Map.of();

    private final ServedDatabases databases;
    private final ConsumerHiding hiding;
    private final Subscriptions subscriptions;
    private final AnswerBuffers buffers;

    ApiRoutes(ServedDatabases databases, ConsumerHiding hiding, Subscriptions subscriptions, AnswerBuffers buffers) {
        this.databases = databases;
        this.hiding = hiding;
        this.subscriptions = subscriptions;
        this.buffers = buffers;
    }

    /** @param access gives what the request's token may reach at that moment, or refuses it */
    void route(ApiCall call, String path, Supplier<Grant> access) throws IOException {
        Grant grant = access.get();
        String method = call.request().getMethod();
        Matcher named = SUBSCRIPTION.matcher(path);
        if (named.matches()) {
            Subscriptions.Key key = new Subscriptions.Key(named.group(1), database(call, grant));
            Runnable checkAccess = () -> access.get().check(key.name(), key.database());
            checkAccess.run();
            try {
                routeSubscription(
                        call, method + " " + requireNonNullElse(named.group(2), "/"), key, grant, checkAccess);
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
                call.answer(AgentMetrics.CONTENT_TYPE, AgentMetrics.of(subscriptions.statuses(grant)));
            case "GET /v1/databases" -> call.answer(databases.list(grant));
            case "GET /v1/removed" ->
                call.answer(new Messages.DatabaseList(
                        subscriptions.removed(requireNonNullElse(call.parameter("name"), ""), grant), true));
            case "GET /v1/hiding" -> call.answer(hiding.of(grant).digest());
            case "GET /v1/schema" -> call.answer(hiding.of(grant).show(databases.schema(database(call, grant))));
            case "POST /v1/check" -> call.answer(check(call.body(Messages.Check.class), grant));
            case "GET /v1/subscriptions" -> call.answer(new Messages.SubscriptionList(subscriptions.statuses(grant)));
            default -> throw unknown();
        }
    }

    private DatabaseSchema.Checked check(Messages.Check request, Grant grant) {
        SettingsCheck.check(request);
        request.databases().forEach(grant::checkDatabase);
        return databases
                .schema(request.databases(), request.fleet())
                .map(schema -> hiding.of(grant).check(request.query(), schema))
                .orElse(DatabaseSchema.Checked.NOTHING);
    }

    private void routeSubscription(
            ApiCall call, String action, Subscriptions.Key key, Grant grant, Runnable checkAccess) throws IOException {
        call.allowParameters(action.equals("GET /changes") ? ChangesCall.PARAMETERS : PARAMETERS);
        if (action.equals("PUT /")) {
            Messages.Open request = call.body(Messages.Open.class);
            String deed =
                    !subscriptions.has(key) ? "Created" : request.afresh() == Afresh.ALWAYS ? "Reset" : "Replaced";
            Messages.Opened opened = subscriptions.open(key, request);
            log(deed, key, grant, call);
            call.answer(opened);
            return;
        }
        Subscription subscription = subscriptions.get(key);
        String reader = call.parameter("reader");
        switch (action) {
            case "GET /" -> {
                subscription.refreshClock();
                call.answer(subscription.status());
            }
            case "GET /changes" -> new ChangesCall(call, buffers, checkAccess, subscription).run();
            case "POST /acknowledge" -> {
                subscription.acknowledge(reader, call.body(Messages.Acknowledgement.class));
                call.answer(subscription.status());
            }
            case "GET /contract" ->
                call.answer(hiding.of(grant).contract(key.name()).get(section(call)));
            case "GET /sections" ->
                call.answer(hiding.of(grant).contract(key.name()).sections(section(call)));
            case "GET /spellings" -> call.answer(subscription.spellings());
            case "POST /contract" -> {
                Messages.Replacement request = call.body(Messages.Replacement.class);
                call.answer(hiding.of(grant)
                        .contract(key.name())
                        .replace(section(call), request.expected(), request.next()));
            }
            case "POST /survey" -> survey(call, key, grant, subscription);
            default -> {
                change(call, action, key, grant, subscription);
                call.answer(DONE);
            }
        }
    }

    /** It reads the application's files and not the store, so that the subscription is not blocked meanwhile. */
    private void survey(ApiCall call, Subscriptions.Key key, Grant grant, Subscription subscription)
            throws IOException {
        Messages.SurveyRequest request = call.body(Messages.SurveyRequest.class, MAX_SURVEY_BYTES);
        Survey all = request.questions();
        if (all == null || all.table() == null || all.columns() == null || request.others() == null) {
            throw ApiError.BAD_REQUEST.because(
                    "Give the questions, with a table and its columns, and the other databases.");
        }
        request.others().forEach(grant::checkDatabase);
        List<Path> files = Stream.concat(Stream.of(key.database()), request.others().stream())
                .distinct()
                .flatMap(name -> databases.find(name).stream())
                .toList();
        Set<String> unhidden =
                subscription.withStream(call.parameter("reader"), stream -> stream.unhiddenColumns(all.table()));
        call.answerSlowly(() -> all.answer(
                unhidden,
                part -> LiveRows.survey(part, files, hiding.of(key.name()).selection())));
    }

    private void change(ApiCall call, String action, Subscriptions.Key key, Grant grant, Subscription subscription)
            throws IOException {
        String reader = call.parameter("reader");
        switch (action) {
            case "DELETE /" -> {
                subscriptions.drop(key);
                log("Dropped", key, grant, call);
            }
            case "POST /close" -> subscription.close(reader, call.body(Messages.Acknowledgement.class));
            case "POST /reset" -> {
                subscription.requestReset();
                log("Reset", key, grant, call);
            }
            case "POST /pause" -> subscription.pause(call.parameter("consumer"));
            case "POST /notes" -> {
                Messages.Notes request = call.body(Messages.Notes.class, MAX_SIGNAL_BYTES);
                Map<String, String> notes = requireNonNullElse(request.notes(), Map.of());
                Optional<SnapshotSignal> signal =
                        Optional.ofNullable(request.signal()).flatMap(json -> signal(json, key));
                subscription.withStream(reader, stream -> {
                    if (stream.notes().toString().length() > MAX_NOTES_LENGTH) {
                        throw ApiError.TOO_LARGE.because("A subscription keeps at most 4 MiB of notes.");
                    }
                    signal.ifPresentOrElse(given -> stream.signal(given, notes), () -> stream.putNotes(notes));
                    return DONE;
                });
            }
            default -> throw unknown();
        }
    }

    /** One that is refused still counts as taken, or its topic would stop the stream at every start. */
    private static Optional<SnapshotSignal> signal(String json, Subscriptions.Key key) {
        try {
            SnapshotSignal signal = SnapshotSignal.parse(json);
            SettingsCheck.check(Map.of(), signal.patterns());
            return Optional.of(signal);
        } catch (RowtailException e) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    () -> "Skipping a signal for the %s: %s".formatted(key, e.getMessage()));
            return Optional.empty();
        }
    }

    /** The other sections hold approvals, which name hidden columns and are for the agent alone to change. */
    private static String section(ApiCall call) {
        String section = requireNonNullElse(call.parameter("section"), "");
        if (!section.startsWith("types")) {
            throw ApiError.BAD_REQUEST.because("Add the parameter section, with a name that starts with 'types'.");
        }
        return section;
    }

    private static void log(String deed, Subscriptions.Key key, Grant grant, ApiCall call) {
        LOG.log(
                System.Logger.Level.INFO,
                () -> "%s the %s, for %s at %s"
                        .formatted(deed, key, grant.bearer(), Request.getRemoteAddr(call.request())));
    }

    private String database(ApiCall call, Grant grant) {
        String name = Optional.ofNullable(call.parameter("database"))
                .or(() -> databases.only(grant))
                .orElseThrow(() -> ApiError.BAD_REQUEST.because(
                        "Add the parameter database, with one of the names from GET /v1/databases."));
        grant.checkDatabase(name);
        return name;
    }

    private static ApiException unknown() {
        return ApiError.NOT_FOUND.because("The API has no such method and path; see agent.md. A subscription's name is "
                + "up to 249 ASCII letters, digits, '.', '_' and '-', with no '.' first.");
    }
}
