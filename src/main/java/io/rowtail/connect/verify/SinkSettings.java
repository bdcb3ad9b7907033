package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the settings of Debezium's JDBC sink say about where rows go. It refuses those that it cannot account for. */
final class SinkSettings {
    /** Each setting that decides what the tables hold, with its default and the values that are understood. */
    private static final List<List<String>> UNDERSTOOD = List.of(
            List.of("connector.class", "", "(io\\.debezium\\.connector\\.jdbc\\.)?JdbcSinkConnector"),
            List.of("primary.key.mode", "none", "record_key"),
            List.of("insert.mode", "insert", "upsert"),
            List.of("primary.key.fields", "", ""),
            List.of("field.include.list", "", ""),
            List.of("field.exclude.list", "", ""),
            List.of("use.time.zone", "UTC", "UTC"),
            List.of("database.time_zone", "UTC", "UTC"),
            List.of("collection.naming.strategy", "", "|.*\\.DefaultCollectionNamingStrategy"),
            List.of("table.naming.strategy", "", "|.*\\.DefaultTableNamingStrategy"),
            List.of("column.naming.strategy", "", "|.*\\.DefaultColumnNamingStrategy"));

    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^}]*)}");

    /** As the sink takes a table's name apart: in any kind of quotes, which are doubled inside, or else without blanks. */
    private static final Pattern NAME_PART =
            Pattern.compile("(?s)\\G\\s*(?:([\"'`])((?:(?!\\1).|\\1\\1)+)\\1|([^.\\s\"'`][^.\\s]*))\\s*(\\.|\\z)");

    final Dialect dialect;
    final Map<String, String> given;

    SinkSettings(Map<String, String> given) {
        this.given = given;
        for (List<String> setting : UNDERSTOOD) {
            String value = get(setting.get(0), setting.get(1));
            if (!value.matches("(?i)" + setting.get(2))) {
                throw new RowtailException(
                        "Cannot account for the sink's %s='%s'. See docs/verify.md for the settings that can be checked."
                                .formatted(setting.get(0), value));
            }
        }
        dialect = Dialect.of(get("connection.url", ""));
    }

    String get(String name, String otherwise) {
        return given.getOrDefault(name, otherwise).strip();
    }

    boolean consumes(String topic) {
        return topic.matches(get("topics.regex", ""))
                || List.of(get("topics", "").split("\\s*,\\s*", -1)).contains(topic);
    }

    /** Whether tables of one name end up in one table, whichever connector and database they come from. */
    boolean mergesSources() {
        return PLACEHOLDER
                .matcher(nameFormat())
                .results()
                .allMatch(found -> found.group(1).equals("source.table"));
    }

    private String nameFormat() {
        return get("collection.name.format", get("table.name.format", "${topic}"));
    }

    /** The name that the server keeps for a table or a column. */
    String stored(String name) {
        return dialect.stored(name, Boolean.parseBoolean(get("quote.identifiers", "")));
    }

    /** The quoted name of a table in the sink, after that of its schema if it has one. Empty if the sink cannot keep it. */
    Optional<String> tableName(ConnectorConfig source, String database, String table) {
        String name = PLACEHOLDER
                .matcher(nameFormat())
                .replaceAll(found -> Matcher.quoteReplacement(
                        switch (found.group(1)) {
                            case "topic" ->
                                source.topics()
                                        .ofTable(source.topics().prefix(database), table)
                                        .replace('.', '_');
                            case "source.table" -> table;
                            case "source.db" -> database;
                            case "source.name" -> source.topicPrefix();
                            default ->
                                throw new RowtailException(
                                        "Cannot account for %s in collection.name.format.".formatted(found.group()));
                        }));
        List<String> parts = new ArrayList<>();
        for (Matcher part = NAME_PART.matcher(name);
                parts.size() < (dialect == Dialect.POSTGRESQL ? 2 : 1) && part.find(); ) {
            String quote = part.group(1);
            parts.add(dialect.quote(
                    stored(quote == null ? part.group(3) : part.group(2).replace(quote + quote, quote))));
            if (part.group(4).isEmpty()) {
                return Optional.of(String.join(".", parts));
            }
        }
        return Optional.empty();
    }
}
