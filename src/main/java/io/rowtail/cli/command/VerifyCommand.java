package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.SignalJson;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.cli.output.Subcommand;
import io.rowtail.cli.output.Terminal;
import io.rowtail.cli.source.ConnectorJson;
import io.rowtail.connect.verify.TableReport;
import io.rowtail.connect.verify.Verification;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Says whether a sink's tables equal the source's. As {@code diff --exit-code}, it exits with 1 if not and 2 for an error. */
@Command(
        name = "verify",
        description = "Compare the captured tables with those of Debezium's JDBC sink, and repair them.",
        exitCodeOnExecutionException = VerifyCommand.ERROR)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class VerifyCommand extends Subcommand {
    static final int ERROR = 2;

    @Option(names = "--config", required = true, paramLabel = "FILE", description = "The source connector's JSON.")
    private Path source;

    @Option(names = "--sink", required = true, paramLabel = "FILE", description = "The sink connector's JSON.")
    private Path sink;

    @Option(names = "--table", paramLabel = "NAME", description = "Check only this table. Repeatable.")
    private List<String> tables = new ArrayList<>();

    @Option(names = "--repair", description = "Have the connector send what differs, and check again.")
    private boolean repair;

    @Option(names = "--json", description = "Print the result as one JSON object.")
    private boolean json;

    @Option(
            names = "--bootstrap-server",
            paramLabel = "HOST:PORT",
            description = "Kafka's address, if the connector has no signal.kafka.bootstrap.servers.")
    private @Nullable String kafka;

    @Option(
            names = "--wait",
            paramLabel = "SECONDS",
            description = "How long to wait while nothing moves (default: 75).")
    private int waitSeconds = 75;

    @Override
    public Integer call() throws InterruptedException {
        StandardStreams.failWith(ERROR);
        require(waitSeconds >= 1, "--wait must be at least 1.");
        Verification.Request request = new Verification.Request(
                ConnectorJson.read(source).settings(),
                ConnectorJson.read(sink).settings(),
                tables,
                repair,
                kafka,
                Duration.ofSeconds(waitSeconds));
        Verification.Result result;
        try (ProgressLine progress = new ProgressLine()) {
            result = Verification.run(
                    request, progress::say, text -> progress.update(() -> Terminal.printable(text.get())));
        }
        long differences =
                result.tables().stream().mapToLong(TableReport::differences).sum();
        if (json) {
            String verdict = result.obstacle() != null ? "unknown" : differences == 0 ? "equal" : "different";
            print(SignalJson.write(new TreeMap<>(Map.of("verdict", verdict, "tables", result.tables()))));
        } else {
            result.tables().forEach(this::print);
        }
        if (result.obstacle() != null) {
            throw new RowtailException(result.obstacle());
        }
        if (!json) {
            long rows = result.tables().stream().mapToLong(TableReport::rows).sum();
            print(
                    differences == 0
                            ? "Equal: %s.".formatted(rows(rows))
                            : "Not equal: %s.".formatted(rows(differences)));
        }
        return differences == 0 ? 0 : 1;
    }

    private void print(TableReport table) {
        if (table.differences() > 0 || !table.advice().isEmpty()) {
            print((table.database() == null ? "" : table.database() + " ") + table.table() + ": " + rows(table.rows())
                    + " in the source");
            print("missing", table.missing());
            print("stray", table.stray());
            print("different", table.different());
            for (TableReport.Advice advice : table.advice()) {
                print("  -- " + advice.reason());
                print("  " + advice.sql());
            }
        }
    }

    private void print(String kind, TableReport.Keys keys) {
        if (keys.count() > 0) {
            String first = keys.first().isEmpty()
                    ? ""
                    : keys.first().stream().map(SignalJson::write).collect(Collectors.joining(" ", ": ", ""));
            print(String.format(
                    Locale.ROOT,
                    "  %,d %s%s%s",
                    keys.count(),
                    kind,
                    first,
                    !first.isEmpty() && keys.count() > keys.first().size() ? " ..." : ""));
        }
    }

    private static String rows(long count) {
        return String.format(Locale.ROOT, count == 1 ? "%,d row" : "%,d rows", count);
    }
}
