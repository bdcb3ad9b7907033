package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.Settings;
import io.rowtail.selection.Mask;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.config.provider.ConfigProvider;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.jspecify.annotations.Nullable;

/** Reads the settings of a connector as a worker does, and refuses those that change records in an unknown way. */
final class PostedSettings {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[^}]*:[^}]*}");

    private PostedSettings() {}

    /** Fills in what Kafka's own providers give, under their usual names. */
    static Map<String, String> resolve(Map<String, String> posted, String whose) {
        Map<String, ConfigProvider> providers = Map.of(
                "file",
                new FileConfigProvider(),
                "env",
                new EnvVarConfigProvider(),
                "dir",
                new DirectoryConfigProvider());
        providers.values().forEach(provider -> provider.configure(Map.of()));
        Map<String, String> given =
                new ConfigTransformer(providers).transform(posted).data();
        given.forEach((name, value) -> {
            if (PLACEHOLDER.matcher(posted.get(name)).results().anyMatch(found -> value.contains(found.group()))) {
                throw new RowtailException(
                        "Cannot fill in the %s's %s from the providers file, env and dir. Give it in a copy of the JSON."
                                .formatted(whose, Mask.withoutSalt(name)));
            }
        });
        for (String alias : given.getOrDefault("transforms", "").split(",", -1)) {
            String type = given.getOrDefault("transforms." + alias.strip() + ".type", "")
                    .strip();
            if (!alias.isBlank() && !type.matches("(io\\.rowtail\\.connect\\.)?ExpandDeltas")) {
                throw new RowtailException(
                        "Cannot account for the %s's transform %s (%s), which may change or drop rows."
                                .formatted(whose, alias.strip(), type));
            }
        }
        return given;
    }

    /** Refuses a source connector whose rows a sink cannot be expected to have. */
    static ConnectorConfig source(Map<String, String> posted) {
        ConnectorConfig config = ConnectorConfig.readOnly(resolve(posted, "source"));
        refuseIf(config.isThreePhase(), "three-phase capture, which a second reader would disturb");
        refuseIf(
                !config.streams().skippedOperations().isEmpty(),
                "skipped.operations, which makes the copy differ on purpose");
        refuseIf(
                config.usesAgent() && config.isFleet() && config.getBoolean(Settings.TOPIC_PER_DATABASE),
                Settings.TOPIC_PER_DATABASE + " through an agent, which shows those types only to the connector");
        return config;
    }

    private static void refuseIf(boolean condition, String what) {
        if (condition) {
            throw new RowtailException("Cannot account for the source's " + what + ".");
        }
    }

    /** What a client needs to reach Kafka; empty if no address is known. The signals' settings go before the sink's. */
    static Map<String, Object> kafka(ConnectorConfig source, SinkSettings sink, @Nullable String address) {
        Map<String, Object> settings = new HashMap<>();
        sink.given.forEach((name, value) -> settings.put(name.replaceFirst("^consumer\\.override\\.", ""), value));
        settings.putAll(source.signals().consumer());
        settings.keySet().removeIf(name -> !name.matches("(bootstrap|security|ssl|sasl)\\..*"));
        if (address != null) {
            settings.put("bootstrap.servers", address);
        }
        return settings.containsKey("bootstrap.servers") ? settings : Map.of();
    }

    /** Only Kafka's own kinds of error are quoted. Others can have a piece of a malformed sasl.jaas.config. */
    static String describe(Map<String, Object> kafka, Exception failure) {
        Throwable cause = failure;
        while (cause.getCause() instanceof KafkaException deeper) {
            cause = deeper;
        }
        return "Check its address, %s, and the security settings: %s"
                .formatted(kafka.get("bootstrap.servers"), cause.getMessage());
    }
}
