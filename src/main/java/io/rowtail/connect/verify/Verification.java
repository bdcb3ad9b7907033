package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.support.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.PatternSyntaxException;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Compares what a connector captures with the tables that Debezium's JDBC sink keeps, one database at a time. */
public final class Verification {
    /**
     * What to check.
     *
     * @param source the source connector's settings, with its name
     * @param tables all if there are none
     * @param kafka Kafka's address, if not that in the settings
     * @param patience how long to wait while nothing moves
     */
    public record Request(
            Map<String, String> source,
            Map<String, String> sink,
            List<String> tables,
            boolean repair,
            @Nullable String kafka,
            Duration patience) {}

    /** The obstacle says why there is no verdict, if there is none. */
    public record Result(List<TableReport> tables, @Nullable String obstacle) {}

    private final Request request;
    private final Consumer<String> messages;
    private final Consumer<Supplier<String>> progress;
    private final ConnectorConfig config;
    private final SinkSettings sinkSettings;
    private final Map<String, Object> kafka;
    private final List<TableReport> reports = new ArrayList<>();
    private final Set<String> harmfulSql = new HashSet<>();

    private Verification(Request request, Consumer<String> messages, Consumer<Supplier<String>> progress) {
        this.request = request;
        Set<String> said = new HashSet<>();
        this.messages = message -> Optional.of(message).filter(said::add).ifPresent(messages);
        this.progress = progress;
        config = PostedSettings.source(request.source);
        sinkSettings = new SinkSettings(PostedSettings.resolve(request.sink, "sink"));
        kafka = PostedSettings.kafka(config, sinkSettings, request.kafka);
    }

    /** Throws a {@link RowtailException} for anything that it cannot read or account for. */
    public static Result run(Request request, Consumer<String> messages, Consumer<Supplier<String>> progress)
            throws InterruptedException {
        try {
            return new Verification(request, messages, progress).run();
        } catch (ConfigException | PatternSyntaxException e) {
            throw new RowtailException("A setting is not valid: " + e.getMessage(), e);
        }
    }

    private Result run() throws InterruptedException {
        RepairSignals signals = request.repair ? new RepairSignals(config, sinkSettings, kafka, messages) : null;
        try (SinkDatabase sink = new SinkDatabase(sinkSettings);
                Transit transit = new Transit(kafka, sinkSettings, request.patience)) {
            Leftovers leftovers = new Leftovers(config, sink, transit, this::isAsked);
            for (NamedDatabase database : config.databases().present()) {
                try (SourceReading source = new SourceReading(
                        database, config, sink, table -> isChecked(database, table), messages, progress)) {
                    source.readSnapshot();
                    leftovers.note(source);
                    check(source, transit, signals);
                    reports.addAll(leftovers.ofTables(source));
                }
            }
            reports.addAll(leftovers.ofTenants());
        } catch (StalledException e) {
            return result(e.getMessage());
        }
        refuseUnchecked();
        return result(null);
    }

    /** Databases can share a table. So each statement comes once, and a column goes only if none of them sends it. */
    private Result result(@Nullable String obstacle) {
        Set<String> leftOut = new HashSet<>(harmfulSql);
        boolean maySendMore = obstacle != null && config.isFleet();
        Predicate<String> isKept = sql -> !(maySendMore && sql.contains(SinkTable.DROP_COLUMN)) && leftOut.add(sql);
        return new Result(
                reports.stream().map(report -> report.keepingSql(isKept)).toList(), obstacle);
    }

    private void check(SourceReading source, Transit transit, @Nullable RepairSignals signals)
            throws InterruptedException {
        DatabaseCheck check = new DatabaseCheck(source, transit);
        try {
            check.run();
            if (signals != null) {
                check.repair(signals);
            }
            for (TableCheck table : source.checks()) {
                reports.add(table.report());
                harmfulSql.addAll(table.sinkTable.harmfulSql());
            }
        } catch (StalledException e) {
            // A column that cannot hold its values may be just what has stopped the sink.
            source.checks().forEach(table -> reports.add(table.report().withoutRows()));
            throw e;
        }
    }

    private boolean isAsked(String table) {
        return request.tables.isEmpty() || request.tables.stream().anyMatch(asked -> isSame(asked, table));
    }

    private static boolean isSame(String table, String other) {
        return Sql.foldCase(table).equals(Sql.foldCase(other));
    }

    private boolean isChecked(NamedDatabase database, String table) {
        if (!isAsked(table)) {
            return false;
        }
        String topic = config.topics().ofTable(database.topicPrefix(), table);
        if (!sinkSettings.consumes(topic)) {
            messages.accept("Leaving out table %s, as the sink does not read %s.".formatted(table, topic));
        }
        return sinkSettings.consumes(topic);
    }

    /** To have compared nothing is not to have found it equal. */
    private void refuseUnchecked() {
        for (String asked : request.tables) {
            if (reports.stream().noneMatch(report -> isSame(report.table(), asked))) {
                throw new RowtailException(
                        "No table %s goes from the source to the sink. Check --table.".formatted(asked));
            }
        }
        if (reports.isEmpty()) {
            throw new RowtailException(
                    "No table goes from the source to the sink. Check that the two files belong together.");
        }
    }
}
