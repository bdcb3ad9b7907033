package io.rowtail.capture.stream;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonMappingException;
import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.schema.RowCondition;
import io.rowtail.selection.NamePatterns;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A signal that starts or steers incremental snapshots, in Debezium's format. An unknown field is refused, here and in
 * the data, as a misspelt or misplaced limit would send or stop more.
 */
public record SnapshotSignal(String id, Type type, Data data) {
    public static final int MAX_LENGTH = 1 << 20;
    public static final int MAX_KEYS = 10_000;
    /** The label in which a cursor keeps the signals that it has yet to serve, and which it has only meanwhile. */
    public static final String QUEUE_LABEL = "incremental";
    /** The section of a chunk that has the deletes of absent keys. Their values are the signal's, not the database's. */
    public static final int ABSENT_KEYS = 2;

    /** Of an id or a key, which have to fit in a record. */
    private static final int MAX_PART_LENGTH = 16 << 10;

    private static final Pattern QUOTED = Pattern.compile("\"([^\"]+)\"");

    public enum Type {
        @JsonProperty("execute-snapshot")
        EXECUTE,
        @JsonProperty("stop-snapshot")
        STOP,
        @JsonProperty("pause-snapshot")
        PAUSE,
        @JsonProperty("resume-snapshot")
        RESUME
    }

    /**
     * The scan has no use for a surrogate key.
     *
     * @param tables patterns
     * @param type incremental, or blocking for each table in one chunk
     * @param databases patterns; all of them if null
     * @param keys if given, only these rows are sent, and a delete for each that is absent
     */
    @JsonIgnoreProperties("surrogate-key")
    public record Data(
            @JsonProperty("data-collections") List<String> tables,
            String type,
            @JsonProperty("additional-conditions") List<Condition> conditions,
            @Nullable List<String> databases,
            @Nullable List<Map<String, Value>> keys) {
        private static final Data NONE = new Data(List.of(), "incremental", List.of(), null, null);

        public Data {
            tables = List.copyOf(requireNonNullElse(tables, List.of()));
            type = requireNonNullElse(type, "incremental");
            conditions = List.copyOf(requireNonNullElse(conditions, List.of()));
            databases = databases == null ? null : List.copyOf(databases);
            keys = keys == null ? null : keys.stream().map(Map::copyOf).toList();
        }
    }

    public record Condition(@JsonProperty("data-collection") String table, String filter) {
        public Condition {
            Objects.requireNonNull(table);
            Objects.requireNonNull(filter);
        }
    }

    public SnapshotSignal {
        id = requireNonNullElse(id, UUID.randomUUID().toString());
        Objects.requireNonNull(type);
        data = requireNonNullElse(data, Data.NONE);
    }

    /** Asks for all rows, of tables that are chosen elsewhere. */
    public static SnapshotSignal execute(String id) {
        return new SnapshotSignal(id, Type.EXECUTE, Data.NONE);
    }

    /** Throws a {@link RowtailException} if it is malformed, whose message quotes no key. */
    public static SnapshotSignal parse(String json) {
        refuseIf(json.length() > MAX_LENGTH, "It is longer than 1 MiB.");
        SnapshotSignal signal;
        try {
            signal = SignalJson.MAPPER.readValue(json, SnapshotSignal.class);
        } catch (JsonProcessingException e) {
            throw new RowtailException(("It is wrong at %s. Send JSON with the type execute-snapshot, stop-snapshot, "
                            + "pause-snapshot or resume-snapshot, and data as signals.md shows.")
                    .formatted(place(e)));
        }
        refuseIf(signal == null, "It is empty.");
        Data data = signal.data;
        refuseIf(!data.type.matches("(?i)incremental|blocking"), "Its data's type must be incremental or blocking.");
        refuseIf(signal.type == Type.EXECUTE && data.tables.isEmpty(), "Name the tables in data-collections.");
        refuseIf(
                data.keys != null && !data.conditions.isEmpty(),
                "Give keys or additional-conditions, as a row that fails its condition would be deleted.");
        refuseIf(
                data.keys != null && data.keys.size() > MAX_KEYS,
                "It has over %d keys. Send them in several signals.".formatted(MAX_KEYS));
        refuseIf(
                signal.id.length() > MAX_PART_LENGTH
                        || (data.keys != null && data.keys.stream().anyMatch(SnapshotSignal::isTooLong)),
                "Its id, or one of its keys, is longer than 16 KiB.");
        data.conditions.forEach(condition -> RowCondition.parse(condition.filter));
        signal.patterns().forEach(NamePatterns::parse);
        return signal;
    }

    private static boolean isTooLong(Map<String, Value> key) {
        return key.values().stream().mapToInt(Value::size).sum() > MAX_PART_LENGTH;
    }

    private static String place(JsonProcessingException problem) {
        if (problem instanceof JsonMappingException mapping
                && !mapping.getPath().isEmpty()) {
            return mapping.getPath().stream()
                    .map(step -> requireNonNullElse(step.getFieldName(), Integer.toString(step.getIndex())))
                    .collect(Collectors.joining("/"));
        }
        JsonLocation location = problem.getLocation();
        return location == null || location.getCharOffset() <= 0
                ? "its start"
                : "character " + location.getCharOffset();
    }

    private static void refuseIf(boolean isMalformed, String reason) {
        if (isMalformed) {
            throw new RowtailException(reason);
        }
    }

    public String json() {
        return SignalJson.write(this);
    }

    /** All the lists of patterns that it has. */
    public List<String> patterns() {
        return Stream.of(
                        data.tables.stream(),
                        data.conditions.stream().map(Condition::table),
                        Stream.ofNullable(data.databases).flatMap(List::stream))
                .flatMap(texts -> texts)
                .map(SnapshotSignal::unquote)
                .toList();
    }

    /** Whether it is for a database, given a test of whether some patterns name that. */
    public boolean isFor(Predicate<NamePatterns> isNamed) {
        return data.databases == null || isNamed.test(patterns(data.databases));
    }

    public NamePatterns tables() {
        return patterns(data.tables);
    }

    /** Whether each condition is for one of these tables. */
    public boolean conditionsFit(List<String> tables) {
        return data.conditions.stream()
                .allMatch(condition -> tables.stream().anyMatch(patterns(List.of(condition.table))::matches));
    }

    /** The filters that a table's rows must all pass. */
    public List<String> filters(String table) {
        return data.conditions.stream()
                .filter(condition -> patterns(List.of(condition.table)).matches(table))
                .map(Condition::filter)
                .toList();
    }

    private static NamePatterns patterns(List<String> lists) {
        return new NamePatterns(lists.stream()
                .flatMap(list -> NamePatterns.parse(unquote(list)).patterns().stream())
                .toList());
    }

    /** As in Debezium, what stands in double quotes is a name: {@code main."My.Table"}. */
    private static String unquote(String list) {
        return QUOTED.matcher(list).replaceAll(name -> Matcher.quoteReplacement(NamePatterns.quote(name.group(1))));
    }
}
