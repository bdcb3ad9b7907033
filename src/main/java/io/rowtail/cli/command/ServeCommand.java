package io.rowtail.cli.command;

import io.rowtail.agent.Agent;
import io.rowtail.agent.AgentOptions;
import io.rowtail.capture.CaptureOptions;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.cli.output.Subcommand;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.logging.Level;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "serve",
        description = "Record databases for consumers on other hosts, and serve their changes over HTTP.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
public final class ServeCommand extends Subcommand {
    @Parameters(paramLabel = "DB", description = "Each is known by its file's name.")
    public List<Path> databases = List.of();

    @Option(names = "--glob", paramLabel = "PATTERN", description = "Serve the files that match, as they come and go.")
    public @Nullable String glob;

    @Option(names = "--state", paramLabel = "DIR", required = true, description = "Keep the subscriptions here.")
    Path state;

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Default: ${DEFAULT-VALUE}. Any but loopback needs TLS.")
    String listen = "127.0.0.1:7470";

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            required = true,
            description = "Holds the operator's token, which reaches everything.")
    Path tokenFile;

    @Option(
            names = "--consumers",
            paramLabel = "FILE",
            description = "A JSON file of further tokens, each for one consumer.")
    @Nullable
    Path consumersFile;

    @Option(
            names = "--allow-keep-open",
            description = "Let consumers have a database held open, which makes copies of its file stale.")
    boolean allowsKeepOpen;

    @Option(
            names = "--tls-keystore",
            paramLabel = "FILE",
            description = "A PKCS #12 file with a key and its certificate.")
    @Nullable
    Path keyStore;

    @Option(names = "--tls-password-file", paramLabel = "FILE", description = "Holds the key store's password.")
    @Nullable
    Path keyStorePasswordFile;

    @Mixin
    SelectionOptions hidden = new SelectionOptions();

    @Option(names = "--max-subscriptions", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
    int maxSubscriptions = 4096;

    @Option(
            names = "--journal-max-bytes",
            paramLabel = "N",
            description = "The most journal for one subscription (default: 10 GiB).")
    long journalMaxBytes = CaptureOptions.DEFAULT_JOURNAL_LIMIT_BYTES;

    @Option(
            names = "--disk-reserve-bytes",
            paramLabel = "N",
            description = "The free space to leave (default: 256 MiB).")
    long diskReserveBytes = CaptureOptions.DEFAULT_DISK_RESERVE_BYTES;

    @Override
    public Integer call() throws InterruptedException {
        require(databases.isEmpty() != (glob == null), "Give either databases or --glob.");
        require(
                (keyStore == null) == (keyStorePasswordFile == null),
                "--tls-keystore and --tls-password-file go together.");
        require(maxSubscriptions > 0 && journalMaxBytes > 0 && diskReserveBytes >= 0, "A limit must be positive.");
        StandardStreams.sendLogTo(Level.INFO, StandardStreams::say);
        Agent agent = Agent.start(new AgentOptions(
                databases,
                glob == null ? null : DatabaseGlob.parse(glob),
                state.toAbsolutePath(),
                address(),
                tokenFile,
                consumersFile,
                keyStore == null || keyStorePasswordFile == null
                        ? null
                        : new AgentOptions.Tls(keyStore, keyStorePasswordFile),
                hidden.settings(),
                new AgentOptions.Limits(maxSubscriptions, journalMaxBytes, diskReserveBytes, allowsKeepOpen)));
        Runtime.getRuntime().addShutdownHook(new Thread(agent::close));
        StandardStreams.say("serving at " + agent.url());
        Thread.currentThread().join();
        return 0;
    }

    private InetSocketAddress address() {
        Matcher parts = Pattern.compile("\\[?(.+?)]?:([0-9]{1,5})").matcher(listen);
        require(
                parts.matches() && Integer.parseInt(parts.group(2)) <= 0xffff,
                "--listen takes HOST:PORT, such as 127.0.0.1:7470.");
        return new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
    }
}
