package io.rowtail.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** {@code rowtail serve} from the built archive, for one database, in a heap of 64 MiB. */
public final class AgentServer extends Server {
    private final String token = UUID.randomUUID().toString();
    private final String url;
    private final List<String> command = new ArrayList<>();

    /** @param tls its TLS options, if any */
    AgentServer(Home home, Path launcher, Path database, List<String> tls) throws IOException {
        super(home, "KILL");
        String address = HOST + ":" + freePort();
        url = (tls.isEmpty() ? "http://" : "https://") + address;
        Files.writeString(directory.resolve("token"), token);
        command.addAll(List.of(
                "env",
                "JAVA_HOME=" + System.getProperty("java.home"),
                "JAVA_OPTS=-Xmx64m -Dorg.sqlite.tmpdir=.",
                "sh",
                launcher.toString(),
                "serve",
                database.toString(),
                "--state=state",
                "--token-file=token",
                "--listen=" + address));
        command.addAll(tls);
    }

    public String url() {
        return url;
    }

    public Path tokenFile() {
        return directory.resolve("token");
    }

    /** A connector's settings, with this agent in place of their database. */
    public Map<String, String> serve(Map<String, String> settings) {
        Map<String, String> remote = new HashMap<>(settings);
        remote.remove("database.path");
        remote.put("database.url", url);
        remote.put("database.token", token);
        return remote;
    }

    @Override
    List<String> command() {
        return command;
    }

    @Override
    boolean isReady(String output) {
        return output.contains("serving at");
    }
}
