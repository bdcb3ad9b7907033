package io.rowtail.agent;

import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toList;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.format.Value;
import io.rowtail.selection.Mask;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.RowFilter;
import io.rowtail.selection.Selection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Refuses settings that are wrong, or would cost the agent too much. */
final class SettingsCheck {
    private static final int MAX_SETTINGS = 100;
    private static final int MAX_PATTERNS = 2000;
    private static final int MAX_PATTERN_LENGTH = 4096;
    private static final int MAX_MASK_LENGTH = 4096;
    private static final int MAX_CHOICES = 10_000;
    private static final Pattern ESCAPED = Pattern.compile("(?s)\\\\.");
    /** Counts a repetition of what may be empty: anything but a plain character or a class. */
    private static final Pattern COUNT = Pattern.compile("(?<![\\w.\\]])\\{\\s*(\\d+)");

    private SettingsCheck() {}

    static void check(StreamOptions settings, AgentOptions.Limits limits) {
        check(settings.selection, List.of(settings.snapshotTables));
        if (settings.journalMaxBytes < 1) {
            throw new RowtailException("journalMaxBytes must be at least 1.");
        }
        if (settings.keepOpen && !limits.allowsKeepOpen()) {
            throw new RowtailException(
                    "Keeping the database open makes copies of its file stale, so the operator has to "
                            + "allow it. Leave out keepOpen, wal.keep.open or --keep-open, or start the agent with --allow-keep-open.");
        }
    }

    static void check(Messages.Check request) {
        if (request.databases().size() > Messages.Check.MAX_DATABASES) {
            throw new RowtailException("A check has at most %d databases.".formatted(Messages.Check.MAX_DATABASES));
        }
        NameQuery query = request.query();
        check(query.selection(), List.of());
        if (query.lookups().stream().filter(SettingsCheck::isFilter).count() > MAX_SETTINGS) {
            throw new RowtailException("A check has at most %d row filters.".formatted(MAX_SETTINGS));
        }
        Map<Boolean, List<String>> byIsKey = query.lookups().stream()
                .filter(lookup -> !isFilter(lookup))
                .collect(partitioningBy(
                        lookup -> lookup.kind() == NameQuery.Kind.KEY_RULES,
                        mapping(NameQuery.Lookup::text, toList())));
        check(
                Map.of(Selection.KEY_COLUMNS, String.join(";", byIsKey.getOrDefault(true, List.of()))),
                byIsKey.getOrDefault(false, List.of()));
    }

    private static boolean isFilter(NameQuery.Lookup lookup) {
        return lookup.kind() == NameQuery.Kind.ROW_FILTER;
    }

    /** @param lists further lists of patterns */
    static void check(Map<String, String> selection, List<String> lists) {
        if (selection.size() > MAX_SETTINGS) {
            throw new RowtailException("A selection has at most %d settings.".formatted(MAX_SETTINGS));
        }
        Map<String, String> patterns = new HashMap<>(selection);
        patterns.keySet().removeIf(RowFilter::isSetting); // They have limits of their own.
        String all = String.join(",", lists) + String.join(",", patterns.values());
        if (all.chars().filter(c -> c == ',' || c == ';').count() >= MAX_PATTERNS) {
            throw new RowtailException(
                    "A subscription has at most %d patterns. Cover names with wildcards.".formatted(MAX_PATTERNS));
        }
        lists.forEach(list -> checkCost(NamePatterns.parse(list)));
        patterns.forEach((key, text) -> {
            if (!Selection.isSetting(key)) {
                throw new RowtailException("A selection has no setting '%s'. Check the spelling.".formatted(key));
            }
            if (Mask.isSetting(key) && Value.size(Mask.parse(key).function().apply(Value.NULL)) > MAX_MASK_LENGTH) {
                throw new RowtailException("A mask has at most %d characters.".formatted(MAX_MASK_LENGTH));
            }
            if (key.equals(Selection.KEY_COLUMNS)) {
                Selection.parseKeys(text)
                        .forEach(rule -> List.of(rule.names(), rule.value()).forEach(SettingsCheck::checkCost));
            } else {
                checkCost(NamePatterns.parse(text));
            }
        });
    }

    /**
     * Matching stops after so many characters read, but groups that match nothing multiply the ways to go on without
     * reading one. This is a rough upper bound on those ways.
     */
    private static void checkCost(NamePatterns patterns) {
        for (Pattern pattern : patterns.patterns()) {
            // An escape that stands for a place, such as \b, is as empty as ^ is.
            String text = ESCAPED.matcher(pattern.pattern())
                    .replaceAll(escape -> escape.group().matches("\\\\[bBAGZzE\\d]") ? "^" : "x");
            double groups = text.chars().filter(c -> c == '(').count();
            double bars = text.chars().filter(c -> c == '|').count();
            double choices = Math.pow(2 + bars / Math.max(1, groups), Math.max(1, groups))
                    * COUNT.matcher(text)
                            .results()
                            .mapToDouble(count -> Math.max(1, Double.parseDouble(count.group(1))))
                            .reduce(1, (a, b) -> a * b);
            if (pattern.pattern().length() > MAX_PATTERN_LENGTH || choices > MAX_CHOICES) {
                throw new RowtailException(
                        "A pattern is too long, or has too many groups. Write it as several patterns.");
            }
        }
    }
}
