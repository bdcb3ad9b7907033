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
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Rowtail, Debezium PostgreSQL and a source that does no work, through a real worker into a real broker. Each trial
 * has a new worker, writing JSON without schemas. Rates use the producer settings in config/ for every source, and
 * latency uses the defaults. The sources take turns, so that a noisy minute does not fall on one of them.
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

    @Parameters(paramLabel = "MEASURE", description = "Any of ${COMPLETION-CANDIDATES}.")
    private Set<Measure> measures = EnumSet.allOf(Measure.class);

    @Option(names = "--sources", split = ",", paramLabel = "SOURCE", description = "Any of ${COMPLETION-CANDIDATES}.")
    private Set<Contender> contenders = EnumSet.allOf(Contender.class);

    @Option(names = "--rows", description = "Rows in a snapshot or backlog.")
    private int rows = 300_000;

    @Option(names = "--commits", description = "Commits timed for latency, at 100 a second.")
    private int commits = 1_000;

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
            try (KafkaTrial trial = newTrial(true, Map.of());
                    DatabaseSource rowtail = rowtail(trial)) {
                sample = rowtail.sample();
            }
        }

        List<String> table = new ArrayList<>();
        for (Measure measure : measures) {
            Map<Contender, List<Result>> results = new HashMap<>();
            for (int run = 1; run <= runs; run++) {
                for (Contender contender : contenders) {
                    Result result = run(measure, contender);
                    System.err.printf(
                            "%s %s, run %d: " + measure.format + "%n",
                            name(measure),
                            name(contender),
                            run,
                            result.value());
                    results.computeIfAbsent(contender, absent -> new ArrayList<>())
                            .add(result);
                }
            }
            contenders.forEach(contender -> table.add(line(measure, contender, results.get(contender))));
        }
        System.out.printf("%n%,d rows, %,d commits, %d runs%n", rows, commits, runs);
        System.out.println(line("measure", "source", "median", "range", "record bytes"));
        table.forEach(System.out::println);
        return 0;
    }

    private Result run(Measure measure, Contender contender) throws Exception {
        Map<String, String> producer = Project.connectorSettings();
        producer.keySet().removeIf(key -> measure == Measure.LATENCY || !key.startsWith("producer.override."));
        try (KafkaTrial trial = newTrial(false, producer)) {
            return switch (contender) {
                case ROWTAIL -> {
                    try (DatabaseSource source = rowtail(trial)) {
                        yield run(measure, source);
                    }
                }
                case AGENT -> {
                    Path database = rig.scratch().resolve(trial.name() + ".db");
                    try (DatabaseSource source = DatabaseSource.rowtail(trial, database);
                            AgentServer agent = rig.startAgent(database, AgentServer.Place.LOOPBACK)) {
                        source.readFrom(agent);
                        yield run(measure, source);
                    }
                }
                case DEBEZIUM -> {
                    try (Postgres postgres = rig.startPostgres();
                            DatabaseSource source = DatabaseSource.debezium(trial, postgres)) {
                        yield run(measure, source);
                    }
                }
                case NO_WORK -> run(measure, new NoWorkSource(trial, sample));
            };
        }
    }

    private Result run(Measure measure, KafkaSource source) throws Exception {
        return switch (measure) {
            case SNAPSHOT -> source.snapshot(rows);
            case BACKLOG -> source.backlog(rows);
            case LATENCY -> source.latency(commits);
        };
    }

    private KafkaTrial newTrial(boolean schemas, Map<String, String> settings) throws Exception {
        String name = "t%02d".formatted(trials++);
        Worker.Options options = new Worker.Options(name)
                .plugin(noWorkPlugin)
                .plugin(Jars.DEBEZIUM_POSTGRES.pluginPath())
                .with("key.converter.schemas.enable", Boolean.toString(schemas))
                .with("value.converter.schemas.enable", Boolean.toString(schemas));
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
