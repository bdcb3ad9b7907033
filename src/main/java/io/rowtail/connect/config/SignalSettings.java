package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/** What the settings say of the channels on which signals come in, and notifications go out. */
public record SignalSettings(Map<String, String> given) {
    static final String CHANNELS = "signal.enabled.channels";
    static final String TOPIC = "signal.kafka.topic";
    static final String SERVERS = "signal.kafka.bootstrap.servers";
    static final String CONSUMER_PREFIX = "signal.consumer.";
    static final String NOTIFICATION_CHANNELS = "notification.enabled.channels";
    static final String NOTIFICATION_TOPIC = "notification.sink.topic.name";
    private static final String SIGNAL_TABLE = "signal.data.collection";
    private static final String NO_SOURCE_CHANNEL =
            "The source channel is a table that the connector writes to, and Rowtail writes nothing to the database."
                    + " Set signal.enabled.channels=kafka.";

    static void checkChannels(String list) {
        for (String channel : names(list)) {
            if (channel.equals("source")) {
                throw new RowtailException(NO_SOURCE_CHANNEL);
            }
            if (!channel.equals("kafka")) {
                throw new RowtailException("Rowtail has no signal channel '%s'. Use kafka.".formatted(channel));
            }
        }
    }

    static void checkNotificationChannels(String list) {
        for (String channel : names(list)) {
            if (!channel.matches("sink|log|jmx")) {
                throw new RowtailException("'%s' is not one of sink, log and jmx.".formatted(channel));
            }
        }
    }

    /** Reports each setting that does not go with the others, and why. */
    void check(BiConsumer<String, String> report) {
        if (readsKafka() && consumer().get(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG) == null) {
            report.accept(SERVERS, "Give the brokers that have the signal topic, as host:port.");
        }
        if (!readsKafka() && (given.containsKey(TOPIC) || given.containsKey(SERVERS))) {
            report.accept(CHANNELS, "Set this to kafka, or no signal is read.");
        }
        if (!readsKafka() && given.containsKey(SIGNAL_TABLE)) {
            report.accept(SIGNAL_TABLE, NO_SOURCE_CHANNEL); // That channel is Debezium's default.
        }
        consumer()
                .forEach((name, text) -> ConsumerConfig.configDef().validate(Map.of(name, text.toString())).stream()
                        .filter(value -> value.name().equals(name))
                        .flatMap(value -> value.errorMessages().stream().limit(1))
                        .forEach(why -> report.accept(CONSUMER_PREFIX + name, why)));
        if (readsKafka() && Settings.THREE_PHASE.equalsIgnoreCase(text(Settings.CAPTURE_MODE))) {
            report.accept(CHANNELS, "Three-phase capture takes no signals. Use snapshot.request.id.");
        }
        if (notifies("sink") && !given.containsKey(NOTIFICATION_TOPIC)) {
            report.accept(NOTIFICATION_TOPIC, "Name the topic of the sink channel.");
        }
    }

    public boolean readsKafka() {
        return names(text(CHANNELS)).contains("kafka");
    }

    public String topic() {
        return given.containsKey(TOPIC) ? text(TOPIC) : text(Settings.TOPIC_PREFIX) + "-signal";
    }

    /** The settings of a Kafka client that can reach the signal topic. */
    public Map<String, Object> consumer() {
        Map<String, Object> settings = new HashMap<>();
        if (given.containsKey(SERVERS)) {
            settings.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, given.get(SERVERS));
        }
        given.forEach((key, value) -> {
            if (key.startsWith(CONSUMER_PREFIX)) {
                settings.put(key.substring(CONSUMER_PREFIX.length()), value);
            }
        });
        return settings;
    }

    public boolean notifies(String channel) {
        return names(text(NOTIFICATION_CHANNELS)).contains(channel);
    }

    /** Empty without the sink channel. */
    public Optional<String> notificationTopic() {
        return Optional.ofNullable(given.get(NOTIFICATION_TOPIC))
                .filter(topic -> notifies("sink"))
                .map(String::strip);
    }

    private String text(String setting) {
        return given.getOrDefault(setting, "").strip();
    }

    private static List<String> names(String list) {
        return Stream.of(list.toLowerCase(Locale.ROOT).split(",", -1))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
