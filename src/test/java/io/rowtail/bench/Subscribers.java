package io.rowtail.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.rig.Server;
import io.rowtail.testing.Scratch;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;

/** An agent for {@code app.db}, with subscriptions whose consumers read JSON Lines and only count them. */
final class Subscribers implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String token = UUID.randomUUID().toString();
    private final List<String> urls = new ArrayList<>();
    private final List<FutureTask<Void>> readers = new ArrayList<>();
    private final Launcher agent;

    Subscribers(Scratch scratch, int count) throws Exception {
        String address = Server.HOST + ":" + Server.freePort();
        Path tokenFile = Files.writeString(Files.createTempFile(scratch.directory, "token", ""), token);
        agent = new Launcher(
                        "256m",
                        "serve",
                        scratch.file("app.db"),
                        "--state=" + scratch.file("state"),
                        "--token-file=" + tokenFile,
                        "--listen=" + address)
                .saying("serving at");
        for (int i = 0; i < count; i++) {
            String url = "http://" + address + "/v1/subscriptions/s" + i;
            send(request(url).PUT(BodyPublishers.ofString("{\"settings\": {\"schemaChanges\": false}}")));
            while (!send(request(url)).contains("following")) {
                Thread.sleep(10);
            }
            urls.add(url);
        }
    }

    void startReading(long rows) {
        for (String url : urls) {
            FutureTask<Void> reader = new FutureTask<>(() -> read(url, rows));
            readers.add(reader);
            new Thread(reader).start();
        }
    }

    private Void read(String url, long rows) throws Exception {
        String from = "";
        for (long left = rows; left > 0; ) {
            String lines = send(request(url + "/changes" + from));
            if (lines.isEmpty()) {
                throw new IllegalStateException("%d rows did not come.".formatted(left));
            }
            for (int end = 0; (end = lines.indexOf('\n', end) + 1) > 0; ) {
                left--;
            }
            if (lines.contains("\"kind\":\"catch_up\"")) {
                System.err.println("Commits were merged for " + url);
            }
            JsonNode last = JSON.readTree(lines.substring(lines.lastIndexOf('\n', lines.length() - 2) + 1));
            from = "?from=" + last.required("position").asText();
        }
        return null;
    }

    /** Waits until every consumer has all rows. */
    void await() throws Exception {
        for (FutureTask<Void> reader : readers) {
            reader.get();
        }
    }

    double agentCpuSeconds() {
        return agent.cpuSeconds();
    }

    private HttpRequest.Builder request(String url) {
        return HttpRequest.newBuilder(URI.create(url)).header("Authorization", "Bearer " + token);
    }

    private String send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<String> response = client.send(request.build(), BodyHandlers.ofString(ISO_8859_1));
        if (response.statusCode() >= 300) {
            throw new IllegalStateException("The agent said: " + response.body());
        }
        return response.body();
    }

    @Override
    public void close() {
        agent.close();
    }
}
