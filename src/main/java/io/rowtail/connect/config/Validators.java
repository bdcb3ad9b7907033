package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.selection.NamePatterns;
import java.net.URL;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Validator;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The checks of the {@link Settings} that need only one value. */
final class Validators {
    static final Validator PATTERNS = parsedBy(NamePatterns::parse);

    static final Validator PATH = parsedBy(text -> {
        checkNotUrl(text);
        Path unused = Path.of(text);
    });

    static final Validator GLOB = parsedBy(text -> {
        checkNotUrl(text);
        if (!text.isEmpty()) {
            DatabaseGlob.parse(text);
        }
    });

    static final Validator TOPIC = parsedBy(text -> {
        if (!text.matches("[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}")) {
            throw new RowtailException("Use 1 to 100 ASCII letters, digits, '.', '_' and '-', and no '.' first.");
        }
    });

    /** A whole name, as Kafka allows it. */
    static final Validator TOPIC_NAME = parsedBy(text -> {
        if (!text.matches("(?!\\.\\.?$)[A-Za-z0-9._-]{0,249}")) {
            throw new RowtailException("Use 1 to 249 ASCII letters, digits, '.', '_' and '-', as in any topic's name.");
        }
    });

    static final Validator DELIMITER = parsedBy(text -> {
        if (!text.matches("[A-Za-z0-9._-]{1,20}")) {
            throw new RowtailException("Use 1 to 20 ASCII letters, digits, '.', '_' and '-'.");
        }
    });

    private static final Pattern URL = Pattern.compile("(?i)(jdbc:sqlite:|sqlite3?:|file:)+");

    private Validators() {}

    private static void checkNotUrl(String path) {
        Matcher prefix = URL.matcher(path);
        if (prefix.lookingAt()) {
            throw new RowtailException("This takes a path, not a URL. Remove the prefix '%s', and any ?parameters."
                    .formatted(prefix.group()));
        }
    }

    static void checkSnapshotMode(String name, @Nullable Object value) {
        if (value instanceof String mode && mode.matches("(?i)schema_only|never")) {
            throw new ConfigException(name, value, "To stream changes without the existing rows, use no_data.");
        }
        oneOf(SnapshotMode.values()).ensureValid(name, value);
    }

    static Validator parsedBy(Consumer<String> parser) {
        return (name, value) -> {
            try {
                parser.accept(value == null ? "" : (String) value);
            } catch (RowtailException | IllegalArgumentException e) {
                throw new ConfigException(name, value, e.getMessage());
            }
        };
    }

    static Validator atLeast(int minimum) {
        return (name, value) -> {
            if (value != null) {
                ConfigDef.Range.atLeast(minimum).ensureValid(name, value);
            }
        };
    }

    static Validator oneOf(Enum<?>[] choices) {
        return oneOf(Arrays.stream(choices)
                .map(choice -> choice.name().toLowerCase(Locale.ROOT))
                .toArray(String[]::new));
    }

    static Validator oneOf(String... choices) {
        return ConfigDef.CaseInsensitiveValidString.in(choices);
    }
}
