package io.rowtail.agent;

import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.protocol.AccessToken;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.rig.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A real agent in this JVM, on loopback. It can be closed and started again at the same address. */
public final class TestAgent implements AutoCloseable {
    public static final String TOKEN = "a-token-for-the-tests-alone";

    /** So that no test spends its time waiting for the upkeep. The command has the usual pace. */
    private static final Duration TICK = Duration.ofMillis(100);

    public Map<String, String> hidden = Map.of();
    public AgentOptions.Tls tls;
    public Path consumersFile;
    public boolean allowsKeepOpen;
    public int maxSubscriptions = 100;
    public long journalMaxBytes = CaptureOptions.DEFAULT_JOURNAL_LIMIT_BYTES;

    final Path tokenFile;
    private final Path state;
    private final List<Path> databases;
    private final DatabaseGlob glob;
    private final int port;
    private Agent agent;

    private TestAgent(Path state, List<Path> databases, DatabaseGlob glob) {
        this.state = state;
        this.databases = databases;
        this.glob = glob;
        try {
            port = Server.freePort();
            tokenFile = Files.writeString(Files.createTempFile("rowtail-token", null), TOKEN);
            tokenFile.toFile().deleteOnExit();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static TestAgent of(Path state, Path... databases) {
        return new TestAgent(state, List.of(databases), null);
    }

    public static TestAgent forGlob(Path state, String glob) {
        return new TestAgent(state, List.of(), DatabaseGlob.parse(glob));
    }

    public TestAgent start() {
        close();
        agent = Agent.start(
                new AgentOptions(
                        databases,
                        glob,
                        state,
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
                        tokenFile,
                        consumersFile,
                        tls,
                        hidden,
                        new AgentOptions.Limits(
                                maxSubscriptions,
                                journalMaxBytes,
                                CaptureOptions.DEFAULT_DISK_RESERVE_BYTES,
                                allowsKeepOpen)),
                TICK);
        return this;
    }

    public int port() {
        return port;
    }

    public String url() {
        return (tls == null ? "http://" : "https://") + Server.HOST + ":" + port;
    }

    /** A new consumer. */
    public AgentClient client() {
        return new AgentClient(url(), new AccessToken(TOKEN), null);
    }

    @Override
    public void close() {
        if (agent != null) {
            agent.close();
            agent = null;
        }
    }
}
