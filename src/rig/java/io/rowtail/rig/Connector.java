package io.rowtail.rig;

import static io.rowtail.rig.Project.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** One connector, driven through Connect's REST API. Closing it deletes it. */
public record Connector(String workerUrl, String name) implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** The worker answered with an error. */
    public static final class RefusedException extends RuntimeException {
        RefusedException(String message) {
            super(message);
        }
    }

    /** Creates the connector, and waits until it runs. */
    public Connector create(Map<String, String> settings) {
        submit(settings);
        awaitState("RUNNING");
        return this;
    }

    /** Creates the connector without waiting for it. */
    public Connector submit(Map<String, String> settings) {
        call("POST", "/connectors", Map.of("name", name, "config", settings));
        return this;
    }

    /** Changes some settings. The tasks restart some time after this returns. */
    public void change(Map<String, String> settings) {
        call("PATCH", path("/config"), settings);
    }

    /** The errors that the worker finds in the settings, by key. */
    public Map<String, String> validate(Map<String, String> settings) {
        Map<String, String> named = new HashMap<>(settings);
        named.put("name", name);
        String path = "/connector-plugins/" + settings.get("connector.class") + "/config/validate";
        Map<String, String> errors = new TreeMap<>();
        for (JsonNode entry : call("PUT", path, named).required("configs")) {
            JsonNode value = entry.path("value");
            for (JsonNode error : value.path("errors")) {
                errors.merge(value.path("name").asText(), error.asText(), (first, next) -> first + "\n" + next);
            }
        }
        return errors;
    }

    public void pause() {
        enter("/pause", "PAUSED");
    }

    public void stop() {
        enter("/stop", "STOPPED");
    }

    public void resume() {
        enter("/resume", "RUNNING");
    }

    /** Resumes a connector that is expected to fail, and returns the stack trace. */
    public String resumeAndFail() {
        call("PUT", path("/resume"), null);
        return awaitFailure();
    }

    /** The stored offsets, each with its {@code partition} and {@code offset}. */
    public JsonNode offsets() {
        return call("GET", path("/offsets"), null).required("offsets");
    }

    public void alterOffsets(JsonNode offsets) {
        call("PATCH", path("/offsets"), Map.of("offsets", offsets));
    }

    public void resetOffsets() {
        call("DELETE", path("/offsets"), null);
    }

    /** Waits for the connector or a task to fail, and returns the stack trace. */
    public String awaitFailure() {
        return awaitStatus("fail", status -> status.findValue("trace") != null)
                .findValue("trace")
                .asText();
    }

    /** Waits until exactly this many tasks run, and returns the worker of each. */
    public List<String> awaitTasks(int count) {
        Predicate<JsonNode> running =
                status -> allIn(status, "RUNNING") && status.path("tasks").size() == count;
        return awaitStatus("run " + count + " tasks", running).path("tasks").findValuesAsText("worker_id");
    }

    /** Fails with the stack trace if the connector or one of its tasks has failed. */
    public void checkHealthy() {
        checkHealthy(status());
    }

    /** Stops first, since a deletion returns while the tasks still use their files. */
    @Override
    public void close() {
        stop();
        JsonNode settings = call("GET", path("/config"), null);
        call("DELETE", path(""), null);
        String files = settings.path("database.path")
                .asText(settings.path("database.glob").asText());
        try {
            takeStores(Path.of(settings.path("state.dir").asText(files.replaceFirst("/[^/]*(\\*.*)?$", ""))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Does as another worker would, since this one would go on recording while the test removes its files. */
    private static void takeStores(Path directory) throws IOException {
        File[] entries = directory.toFile().listFiles();
        for (File entry : entries == null ? new File[0] : entries) {
            if (entry.isDirectory()) {
                takeStores(entry.toPath());
            } else if (entry.getName().endsWith(".held") && entry.delete()) {
                Path lock = directory
                        .resolve(entry.getName().replaceAll("^\\.|\\.held$", ""))
                        .resolve("lock");
                if (Files.exists(lock)) {
                    try (FileChannel channel = FileChannel.open(lock, StandardOpenOption.WRITE)) {
                        channel.lock();
                    }
                }
            }
        }
    }

    private void enter(String action, String state) {
        call("PUT", path(action), null);
        awaitState(state);
    }

    private void awaitState(String state) {
        boolean stopping = state.equals("STOPPED");
        awaitStatus("be " + state, status -> {
            // Stopping clears a failure, but the status shows it a little longer.
            if (!stopping) {
                checkHealthy(status);
            }
            return allIn(status, state) && status.path("tasks").isEmpty() == stopping;
        });
    }

    private void checkHealthy(JsonNode status) {
        JsonNode trace = status.findValue("trace");
        if (trace != null) {
            throw new IllegalStateException("Connector " + name + " failed: " + trace.asText());
        }
    }

    private static boolean allIn(JsonNode status, String state) {
        List<String> states = status.findValuesAsText("state");
        return !states.isEmpty() && states.stream().allMatch(state::equals);
    }

    private JsonNode awaitStatus(String goal, Predicate<JsonNode> reached) {
        return Polling.until(name + " to " + goal, Rig.PATIENCE, this::status, reached);
    }

    /** Holds only an error message until a new connector has reported. */
    private JsonNode status() {
        return exchange("GET", path("/status"), null).body();
    }

    private JsonNode call(String method, String path, Object body) {
        Answer answer = exchange(method, path, body);
        if (answer.status() >= 300) {
            throw new RefusedException(method + " " + path + ": " + answer.status() + " "
                    + answer.body().path("message").asText());
        }
        return answer.body();
    }

    private record Answer(int status, JsonNode body) {
        /** The worker has done nothing, and expects the request again. For some requests its status is then 500. */
        boolean isRebalancing() {
            return status == 409
                    || (status == 500 && body.path("message").asText().contains("rebalance is expected"));
        }
    }

    private Answer exchange(String method, String path, Object body) {
        return Polling.until(
                method + " " + path, Rig.PATIENCE, () -> send(method, path, body), answer -> !answer.isRebalancing());
    }

    private Answer send(String method, String path, Object body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(workerUrl + path))
                .header("Content-Type", "application/json")
                .timeout(Rig.PATIENCE)
                .method(method, HttpRequest.BodyPublishers.ofString(body == null ? "" : JSON.writeValueAsString(body)))
                .build();
        HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
        return new Answer(response.statusCode(), JSON.readTree(response.body()));
    }

    private String path(String suffix) {
        return "/connectors/" + name + suffix;
    }
}
