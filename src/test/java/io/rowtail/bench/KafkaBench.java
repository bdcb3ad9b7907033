package io.rowtail.bench;

import io.rowtail.bench.KafkaTrial.Result;
import io.rowtail.rig.AgentServer;
import io.rowtail.rig.Jars;
import io.rowtail.rig.Postgres;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Rowtail, Debezium PostgreSQL and a source that does no work, through a real worker into a real broker, with the built
 * archive and the settings in config/. Every source has the same producer settings, and the same format;
 * Debezium writes JSON with Kafka's converter. A trial gives one source a new worker, and takes each measure in turn. The
 * sources take turns too, so that a noisy minute does not fall on one of them.
 */
@Command(name = "bin/bench kafka", showDefaultValues = true, description = "Throughput and latency into Kafka.")
public final class KafkaBench implements Callable<Integer> {
    /** The collector is the one that Kafka's scripts choose. */
    private static final List<String> JAVA_OPTIONS = List.of("-Xms1g", "-Xmx2g", "-XX:+UseG1GC");

    /** Those that share a broker need names of their own. */
    private static final AtomicInteger BENCHES = new AtomicInteger();

    enum Measure {
        SNAPSHOT("snapshot, records/s", "%,.0f"),
        BACKLOG("backlog, records/s", "%,.0f"),
        LATENCY("commit to consumer, p99 ms", "%.1f"),
        UPDATES("updates, records/s", "%,.0f");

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

    @Option(names = "--format", description = "One of ${COMPLETION-CANDIDATES}.")
    private RecordFormat format = RecordFormat.JSON;

    @Option(names = "--columns", description = "Columns of the table, from 4.")
    private int columns = 4;

    @Option(names = "--exactly-once", description = "Send in Kafka's transactions.")
    private boolean exactlyOnce;

    @Option(
            names = "--one-worker",
            description = "Keep one worker for all trials, so that the later ones find it warm.")
    private boolean oneWorker;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A connector setting for every source.")
    private Map<String, String> overrides = new HashMap<>();

    @Option(names = "--rows", description = "Rows in a snapshot or backlog.")
    private int rows = 300_000;

    @Option(names = "--commits", description = "Commits timed for latency, at 100 a second; 0 for none.")
    private int commits = 3_000;

    @Option(names = "--warm-up", description = "Commits before those.")
    private int warmUp = 100;

    @Option(names = "--runs", description = "Runs of which the median is taken.")
    private int runs = 3;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    private final @Nullable Rig given;
    private final String prefix = "b" + BENCHES.incrementAndGet();
    private Rig rig;
    private int trials;
    private Path plugin;
    private Worker worker;
    private ConsumerRecord<byte[], byte[]> sample;

    private KafkaBench(@Nullable Rig given) {
        this.given = given;
    }

    public static void main(String[] arguments) {
        System.exit(run(null, arguments));
    }

    /** @param rig null for one with the JVM options of production */
    static int run(@Nullable Rig rig, String[] arguments) {
        return new CommandLine(new KafkaBench(rig))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments);
    }

    @Override
    public Integer call() throws Exception {
        if (!Postgres.isInstalled() && contenders.remove(Contender.DEBEZIUM)) {
            System.err.println("Leaving out Debezium: " + Postgres.MISSING);
        }
        rig = given != null ? given : new Rig(JAVA_OPTIONS);
        plugin = BenchPlugin.install(rig.scratch().resolve(prefix));
        Map<Measure, Map<Contender, List<Result>>> results = new EnumMap<>(Measure.class);
        try {
            if (contenders.contains(Contender.NO_WORK)) {
                try (KafkaTrial trial = newTrial(Contender.ROWTAIL, RecordFormat.JSON, Map.of());
                        DatabaseSource rowtail = rowtail(trial)) {
                    sample = rowtail.sample();
                }
            }
            for (int run = 1; run <= runs; run++) {
                for (Contender contender : contenders) {
                    run(contender)
                            .forEach((measure, result) -> results.computeIfAbsent(measure, absent -> new TreeMap<>())
                                    .computeIfAbsent(contender, absent -> new ArrayList<>())
                                    .add(result));
                }
            }
        } finally {
            endWorker();
        }
        System.out.printf("%n%,d rows of %d columns, %,d commits, %d runs%n", rows, columns, commits, runs);
        System.out.println(line("measure", "source", "median", "range", "broker bytes", "worker CPU µs"));
        results.forEach((measure, byContender) ->
                byContender.forEach((contender, all) -> System.out.println(line(measure, contender, all))));
        return 0;
    }

    private Map<Measure, Result> run(Contender contender) throws Exception {
        try (KafkaTrial trial = newTrial(contender, format, overrides)) {
            return switch (contender) {
                case ROWTAIL -> {
                    try (DatabaseSource source = rowtail(trial)) {
                        yield run(contender, source);
                    }
                }
                case AGENT -> {
                    try (DatabaseSource source = rowtail(trial);
                            AgentServer agent = rig.startAgent(database(trial))) {
                        source.readFrom(agent);
                        yield run(contender, source);
                    }
                }
                case DEBEZIUM -> {
                    try (Postgres postgres = rig.startPostgres();
                            DatabaseSource source = DatabaseSource.debezium(trial, columns, postgres)) {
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
            if ((measure == Measure.LATENCY && commits == 0)
                    || (measure == Measure.UPDATES && contender == Contender.NO_WORK)) {
                continue;
            }
            Result result = switch (measure) {
                case SNAPSHOT -> source.snapshot(rows);
                case BACKLOG -> source.backlog(rows);
                case LATENCY -> source.latency(warmUp, commits);
                case UPDATES -> source.updates(rows);
            };
            System.err.printf("%s %s: " + measure.format + "%n", name(contender), name(measure), result.value());
            results.put(measure, result);
        }
        return results;
    }

    private KafkaTrial newTrial(Contender contender, RecordFormat as, Map<String, String> more) throws Exception {
        String name = "%s%02d".formatted(prefix, trials++);
        if (worker == null || !oneWorker) {
            endWorker();
            Worker.Options options = new Worker.Options(name).plugin(plugin);
            if (oneWorker ? contenders.contains(Contender.DEBEZIUM) : contender == Contender.DEBEZIUM) {
                options.plugin(Jars.DEBEZIUM_POSTGRES.pluginPath());
            }
            worker = rig.start(exactlyOnce ? options.exactlyOnce() : options);
        }
        Map<String, String> settings = Project.connectorSettings();
        settings.keySet().removeIf(key -> !key.startsWith("producer.override."));
        settings.putAll(as.settings(contender == Contender.DEBEZIUM, rig.scratch()));
        settings.putAll(more);
        return new KafkaTrial(rig, name, worker, as, settings);
    }

    private void endWorker() throws IOException {
        if (worker != null) {
            worker.kill();
        }
    }

    private DatabaseSource rowtail(KafkaTrial trial) throws Exception {
        return DatabaseSource.rowtail(trial, columns, database(trial));
    }

    private Path database(KafkaTrial trial) {
        return rig.scratch().resolve(trial.name() + ".db");
    }

    private static String line(Measure measure, Contender contender, List<Result> results) {
        List<Result> sorted = results.stream()
                .sorted(Comparator.comparingDouble(Result::value))
                .toList();
        Result median = sorted.get(sorted.size() / 2);
        return line(
                measure.title,
                name(contender),
                measure.format.formatted(median.value()),
                (measure.format + " - " + measure.format)
                        .formatted(
                                sorted.get(0).value(),
                                sorted.get(sorted.size() - 1).value()),
                Integer.toString(median.recordBytes()),
                "%.1f".formatted(median.workerMicros()));
    }

    private static String line(String measure, String source, String median, String range, String bytes, String cpu) {
        return "%-27s %-9s %8s %18s %13s %14s".formatted(measure, source, median, range, bytes, cpu);
    }

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
