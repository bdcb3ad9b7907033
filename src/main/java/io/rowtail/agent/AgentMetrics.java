package io.rowtail.agent;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.rowtail.agent.protocol.Messages.SubscriptionStatus;
import io.rowtail.capture.Status;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The subscriptions' statuses, for Prometheus. */
final class AgentMetrics {
    static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    /** @param value empty where it is not known */
    private record Gauge(String name, String help, Function<SubscriptionStatus, Optional<? extends Number>> value) {}

    private static final List<Gauge> GAUGES = List.of(
            new Gauge(
                    "lag_seconds",
                    "How long the oldest commit that is not acknowledged has waited.",
                    status -> Optional.of(status.lagMillis() / 1000.0)),
            new Gauge(
                    "delivered_until_seconds",
                    "Every commit made before this Unix time has been acknowledged.",
                    status -> Optional.ofNullable(status.deliveredUntil())
                            .map(time -> Instant.parse(time).toEpochMilli() / 1000.0)),
            new Gauge(
                    "following",
                    "1 while each commit is being recorded singly, and otherwise 0.",
                    status -> Optional.of(
                            status.recording() != null && status.recording().state() == Status.State.FOLLOWING
                                    ? 1
                                    : 0)),
            new Gauge(
                    "journal_bytes",
                    "The size of the store's journal.",
                    status -> Optional.ofNullable(status.recording()).map(Status::journalBytes)),
            new Gauge(
                    "wal_bytes",
                    "The size of the database's write-ahead log.",
                    status -> Optional.ofNullable(status.recording()).map(Status::walBytes)));

    private AgentMetrics() {}

    static byte[] of(List<SubscriptionStatus> statuses) throws IOException {
        MetricSnapshots.Builder metrics = MetricSnapshots.builder();
        for (Gauge gauge : GAUGES) {
            GaugeSnapshot.Builder points = GaugeSnapshot.builder()
                    .name("rowtail_subscription_" + gauge.name)
                    .help(gauge.help);
            for (SubscriptionStatus status : statuses) {
                gauge.value
                        .apply(status)
                        .ifPresent(value -> points.dataPoint(point(labels(status), value.doubleValue())));
            }
            metrics.metricSnapshot(points.build());
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create()
                .write(out, metrics.metricSnapshot(withheld(statuses)).build());
        return out.toByteArray();
    }

    private static GaugeSnapshot withheld(List<SubscriptionStatus> statuses) {
        GaugeSnapshot.Builder points = GaugeSnapshot.builder()
                .name("rowtail_subscription_withheld")
                .help("1 for each column that awaits approval, with the setting that would allow it.");
        for (SubscriptionStatus status : statuses) {
            Map<String, String> columns =
                    status.recording() == null ? Map.of() : status.recording().withheld();
            columns.forEach((column, line) ->
                    points.dataPoint(point(labels(status).add("column", column).add("allow", line), 1)));
        }
        return points.build();
    }

    private static Labels labels(SubscriptionStatus status) {
        return Labels.of("subscription", status.name(), "database", status.database());
    }

    private static GaugeSnapshot.GaugeDataPointSnapshot point(Labels labels, double value) {
        return GaugeSnapshot.GaugeDataPointSnapshot.builder()
                .labels(labels)
                .value(value)
                .build();
    }
}
