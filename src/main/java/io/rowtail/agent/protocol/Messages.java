package io.rowtail.agent.protocol;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.rowtail.capture.Status;
import io.rowtail.capture.stream.Lag;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.capture.stream.StreamOptions.Afresh;
import io.rowtail.mapping.Survey;
import io.rowtail.selection.NameQuery;
import io.rowtail.store.Position;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The bodies of requests and answers, but for {@link StreamOptions} and the changes themselves. */
public final class Messages {
    /** Passes over fields that it does not know, so that an agent can be newer than its client. */
    public static final ObjectMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
                    .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
                    .build())
            .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
            .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
            .addModule(new SimpleModule()
                    .addSerializer(Position.class, new JsonSerializer<>() {
                        @Override
                        public void serialize(Position value, JsonGenerator out, SerializerProvider unused)
                                throws IOException {
                            out.writeString(PositionText.format(value));
                        }
                    })
                    .addDeserializer(Position.class, new JsonDeserializer<>() {
                        @Override
                        public Position deserialize(JsonParser in, DeserializationContext unused) throws IOException {
                            return PositionText.parse(in.getText());
                        }
                    }))
            .build();

    /** The header of every answer of the agent, by which a client tells it from the answer of a proxy. */
    public static final String AGENT_HEADER = "Rowtail-Agent";

    private Messages() {}

    /** It is a fleet if the agent was started with a glob, so that databases come and go. */
    public record DatabaseList(List<String> databases, boolean fleet) {}

    /**
     * Asks whether settings fit some databases, taken together.
     *
     * @param fleet whether to pass over those that cannot be read
     */
    public record Check(List<String> databases, boolean fleet, NameQuery query) {
        public static final int MAX_DATABASES = 50;

        public Check {
            Objects.requireNonNull(databases, "databases is missing");
            Objects.requireNonNull(query, "query is missing");
        }
    }

    /**
     * Creates a subscription or takes it over. {@link io.rowtail.capture.stream.StreamOptions.Start} explains the start.
     *
     * @param settings null to keep those that it has
     * @param consumer who asks. Once another has taken over, this one is refused for good.
     * @param ageMillis how long ago the consumer started, which needs no clock that agrees with the agent's
     */
    public record Open(
            @Nullable StreamOptions settings,
            @Nullable String consumer,
            long ageMillis,
            boolean keepsPosition,
            @Nullable Position position,
            @Nullable Afresh afresh) {}

    /** The reader names this opening in later requests. */
    public record Opened(String reader, Map<String, String> notes, Status status) {}

    /** See {@link io.rowtail.capture.stream.ChangeStream#acknowledge} and {@code skipTo}. */
    public record Acknowledgement(
            @Nullable Position position, @Nullable Position skipTo) {}

    /**
     * Digests of the agent's own exclusions and masks, by which a consumer can tell that they have changed.
     *
     * @param withoutAllowList stays the same when more names are allowed
     */
    public record Hiding(String digest, String withoutAllowList) {}

    /** See {@link io.rowtail.contract.Contract#replace}. */
    public record Replacement(JsonNode expected, JsonNode next) {
        public Replacement {
            Objects.requireNonNull(expected, "expected is missing");
            Objects.requireNonNull(next, "next is missing");
        }
    }

    /** The others are the databases to read besides the subscription's. */
    public record SurveyRequest(Survey questions, List<String> others) {}

    /** The signal is the JSON of a snapshot signal, if the stream is to take one with the notes. */
    public record Notes(Map<String, String> notes, @Nullable String signal) {}

    /**
     * Follows the events of an answer in the compact format.
     *
     * @param status null if there is no news
     * @param sameTables whether the status leaves out the tables, as they are those of the one before
     */
    public record PageEnd(
            @Nullable Status status,
            boolean sameTables,
            @Nullable Long unreadSinceMillis) {
        public static PageEnd of(@Nullable Status status, boolean sameTables, Lag unread) {
            return new PageEnd(status, sameTables, unread.isNone() ? null : unread.sinceMillis());
        }

        public Lag unread() {
            return unreadSinceMillis == null ? Lag.NONE : new Lag(unreadSinceMillis);
        }
    }

    /**
     * What the API tells of a subscription.
     *
     * @param recording null while it is not being recorded
     * @param problem why not
     * @param deliveredUntil every commit made before this instant has been acknowledged; null while none is known
     * @param lagMillis how long the oldest commit has waited that is not acknowledged
     */
    public record SubscriptionStatus(
            String name,
            String database,
            @Nullable Status recording,
            @Nullable String problem,
            @Nullable Position acknowledged,
            @Nullable String deliveredUntil,
            long lagMillis,
            @Nullable String feeds,
            @Nullable String memo) {}

    public record SubscriptionList(List<SubscriptionStatus> subscriptions) {}

    public record Failure(ApiError error, String message) {}
}
