package io.rowtail.capture.stream;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.rowtail.format.Value;
import io.rowtail.format.ValueJson;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The JSON of signals, and of what a stream keeps of them. A stream that gets no signal never loads it. */
public final class SignalJson {
    static final ObjectMapper MAPPER = JsonMapper.builder()
            .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .addModule(new SimpleModule()
                    .addSerializer(Value.class, new JsonSerializer<>() {
                        @Override
                        public void serialize(Value value, JsonGenerator out, SerializerProvider unused)
                                throws IOException {
                            ValueJson.write(value, out);
                        }
                    })
                    .addDeserializer(Value.class, new JsonDeserializer<>() {
                        @Override
                        public Value deserialize(JsonParser in, DeserializationContext unused) throws IOException {
                            return ValueJson.readCurrent(in);
                        }

                        @Override
                        public Value getNullValue(DeserializationContext unused) {
                            return Value.NULL;
                        }
                    }))
            .build();

    private SignalJson() {}

    public static String write(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** For what {@link #write} has made. */
    public static <T> T read(String json, Class<T> type) {
        try {
            return MAPPER.readValue(json, type);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
