package io.rowtail.connect.record;

import static io.rowtail.contract.ContractJson.JSON;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.capture.stream.ChangeStream;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.contract.Contract;
import io.rowtail.diff.Row;
import io.rowtail.mapping.Survey;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.schema.Table;
import io.rowtail.typing.AgreedTypes;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.ReleasedTypes;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has one database's types chosen together with those of the databases that share its topics. It locks the stream to use it,
 * since another thread polls a {@link RowPreview}'s.
 */
final class DatabaseTypes {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseTypes.class);

    /** For a database with topics of its own. One file could not hold the types of a thousand such. */
    private record NotedContract(ChangeStream stream) implements Contract {
        @Override
        public JsonNode get(String section) {
            try {
                return JSON.readTree(notesOf(stream).getOrDefault(section, "null"));
            } catch (JsonProcessingException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public List<String> sections(String prefix) {
            return notesOf(stream).keySet().stream()
                    .filter(name -> name.startsWith(prefix))
                    .toList();
        }

        @Override
        public boolean replace(String section, JsonNode expected, JsonNode next) {
            synchronized (stream) {
                stream.putNotes(Map.of(section, next.toString()));
            }
            return true;
        }
    }

    final ColumnTypes columns;
    private final NamedDatabase database;
    private final ChangeStream stream;
    private final ConnectorConfig config;
    private final boolean sharesTopics;

    /** @param hasSent whether the connector has an offset for the database */
    DatabaseTypes(NamedDatabase database, ChangeStream stream, RecordScope scope, boolean hasSent) {
        this.database = database;
        this.stream = stream;
        config = scope.config();
        sharesTopics = config.isFleet() && !config.getBoolean(Settings.TOPIC_PER_DATABASE);
        AgreedTypes agreed = config.isFleet() && !sharesTopics
                ? new AgreedTypes(new NotedContract(stream), new AgreedTypes.Cache(false))
                : new AgreedTypes(config.contract(database), scope.agreed());
        Consumer<String> warnings = warning -> LOG.warn("{}: {}", database.name(), warning);
        columns = new ColumnTypes(
                scope.typeSettings().policy(scope.selection()),
                agreed,
                new ReleasedTypes(agreed, notesOf(stream), hasSent, warnings),
                warnings);
    }

    private static Map<String, String> notesOf(ChangeStream stream) {
        synchronized (stream) {
            return stream.notes();
        }
    }

    /** @param atHand rows that may be gone by where the stream has been read to; none for a record without values */
    List<TypedColumn> of(Table table, List<Row> atHand) {
        Survey survey = columns.questions(table);
        if (!survey.columns().isEmpty()) {
            List<Path> others = (sharesTopics ? config.databases().present() : List.<NamedDatabase>of())
                    .stream()
                            .map(NamedDatabase::file)
                            .filter(file -> !file.equals(database.file()))
                            .toList();
            synchronized (stream) {
                survey = stream.survey(survey, others);
            }
            atHand.forEach(survey.reader());
        }
        return atHand.isEmpty() ? columns.provisional(table, survey) : columns.of(table, survey);
    }
}
