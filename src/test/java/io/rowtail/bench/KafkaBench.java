package io.rowtail.bench;

import io.rowtail.bench.KafkaTrial.Result;
import io.rowtail.rig.AgentServer;
import io.rowtail.rig.Jars;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Worker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.connect.json.JsonConverter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Rowtail, Debezium PostgreSQL and a source that does no work, through a real worker into a real broker, with the built
 * archive and the settings in config/. Every source has the same producer settings, and writes JSON with schemas;
 * Debezium does so with Kafka's converter. A trial gives one source a new worker, and takes each measure in turn. The
 * sources take turns too, so that a noisy minute does not fall on one of them.
 */
@Command(name = "bin/bench kafka", showDefaultValues = true, description = "Throughput and latency into Kafka.")
public final class KafkaBench implements Callable<Integer> {
    /** The collector is the one that Kafka's scripts choose. */
    private static final List<String> JAVA_OPTIONS = List.of("-Xms1g", "-Xmx2g", "-XX:+UseG1GC");

    enum Measure {
        SNAPSHOT("snapshot, records/s", "%,.0f"),
        BACKLOG("backlog, records/s", "%,.0f"),
        LATENCY("commit to consumer, p99 ms", "%.1f");

        private final String title;
        private final String format;

        Measure(String title, String format) {
            this.title = title;
            this.format = format;
        }
    }

    enum Contender {
        ROWTAIL,
        /** Rowtail through {@code rowtail serve}, on loopback and in a heap of 64 MiB. */
        AGENT,
        DEBEZIUM,
        NO_WORK
    }

    @Option(names = "--sources", split = ",", paramLabel = "SOURCE", description = "Any of ${COMPLETION-CANDIDATES}.")
    private Set<Contender> contenders = EnumSet.of(Contender.ROWTAIL, Contender.DEBEZIUM);

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A connector setting for every source.")
    private Map<String, String> overrides = new HashMap<>();

    @Option(names = "--rows", description = "Rows in a snapshot or backlog.")
    private int rows = 300_000;

    @Option(names = "--commits", description = "Commits timed for latency, at 100 a second.")
    private int commits = 3_000;

    @Option(names = "--runs", description = "Runs of which the median is taken.")
    private int runs = 3;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    private Rig rig;
    private int trials;
    private Path noWorkPlugin;
    private ConsumerRecord<byte[], byte[]> sample;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new KafkaBench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        if (!Postgres.isInstalled() && contenders.remove(Contender.DEBEZIUM)) {
            System.err.println("Leaving out Debezium: " + Postgres.MISSING);
        }
        rig = new Rig(JAVA_OPTIONS);
        noWorkPlugin = NoWorkSource.install(rig.scratch().resolve("no-work"));
        if (contenders.contains(Contender.NO_WORK)) {
            try (KafkaTrial trial = newTrial(Contender.ROWTAIL, Map.of());
                    DatabaseSource rowtail = rowtail(trial)) {
                sample = rowtail.sample();
            }
        }

        Map<Contender, List<Map<Measure, Result>>> results = new EnumMap<>(Contender.class);
        for (int run = 1; run <= runs; run++) {
            for (Contender contender : contenders) {
                results.computeIfAbsent(contender, absent -> new ArrayList<>()).add(run(contender));
            }
        }
        System.out.printf("%n%,d rows, %,d commits, %d runs%n", rows, commits, runs);
        System.out.println(line("measure", "source", "median", "range", "broker bytes"));
        for (Measure measure : Measure.values()) {
            results.forEach((contender, trials) -> System.out.println(line(
                    measure,
                    contender,
                    trials.stream().map(trial -> trial.get(measure)).toList())));
        }
        return 0;
    }

    private Map<Measure, Result> run(Contender contender) throws Exception {
        try (KafkaTrial trial = newTrial(contender, overrides)) {
            return switch (contender) {
                case ROWTAIL -> {
                    try (DatabaseSource source = rowtail(trial)) {
                        yield run(contender, source);
                    }
                }
                case AGENT -> {
                    Path database = rig.scratch().resolve(trial.name() + ".db");
                    try (DatabaseSource source = DatabaseSource.rowtail(trial, database);
                            AgentServer agent = rig.startAgent(database, AgentServer.Place.LOOPBACK)) {
                        source.readFrom(agent);
                        yield run(contender, source);
                    }
                }
                case DEBEZIUM -> {
                    try (Postgres postgres = rig.startPostgres();
                            DatabaseSource source = DatabaseSource.debezium(trial, postgres)) {
                        yield run(contender, source);
                    }
                }
                case NO_WORK -> run(contender, new NoWorkSource(trial, sample));
            };
        }
    }

    private Map<Measure, Result> run(Contender contender, KafkaSource source) throws Exception {
        Map<Measure, Result> results = new EnumMap<>(Measure.class);
        for (Measure measure : Measure.values()) {
            Result result = switch (measure) {
                case SNAPSHOT -> source.snapshot(rows);
                case BACKLOG -> source.backlog(rows);
                case LATENCY -> source.latency(commits);
            };
            System.err.printf("%s %s: " + measure.format + "%n", name(contender), name(measure), result.value());
            results.put(measure, result);
        }
        return results;
    }

    private KafkaTrial newTrial(Contender contender, Map<String, String> more) throws Exception {
        String name = "t%02d".formatted(trials++);
        Worker.Options options = new Worker.Options(name).plugin(noWorkPlugin);
        if (contender == Contender.DEBEZIUM) {
            options.plugin(Jars.DEBEZIUM_POSTGRES.pluginPath())
                    .with("key.converter", JsonConverter.class.getName())
                    .with("value.converter", JsonConverter.class.getName());
        }
        Map<String, String> settings = Project.connectorSettings();
        settings.keySet().removeIf(key -> !key.startsWith("producer.override."));
        settings.putAll(more);
        return new KafkaTrial(rig, name, options, settings);
    }

    private DatabaseSource rowtail(KafkaTrial trial) throws Exception {
        return DatabaseSource.rowtail(trial, rig.scratch().resolve(trial.name() + ".db"));
    }

    private static String line(Measure measure, Contender contender, List<Result> results) {
        List<String> sorted = results.stream()
                .map(Result::value)
                .sorted()
                .map(measure.format::formatted)
                .toList();
        return line(
                measure.title,
                name(contender),
                sorted.get(sorted.size() / 2),
                sorted.get(0) + " - " + sorted.get(sorted.size() - 1),
                Integer.toString(results.get(0).recordBytes()));
    }

    private static String line(String measure, String source, String median, String range, String bytes) {
        return "%-27s %-9s %8s %18s %13s".formatted(measure, source, median, range, bytes);
    }

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
