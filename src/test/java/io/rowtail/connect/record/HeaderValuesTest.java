package io.rowtail.connect.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.format.Value;
import java.io.IOException;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderValuesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " ",
                "n/a",
                "1.50",
                "null",
                " null",
                "[]",
                "[1,\"a\"]",
                " {\"a\":1,\"b\":\"x\"}",
                "\"x\"",
                "}"
            })
    void storedTextSurvives(String text) throws IOException {
        assertThat(throughASink(HeaderValues.stored(new Value.Text(text)))).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x          | 1 | {"a":"x","b":1}
            2024-03-01 | 1 | {"a":"2024-03-01","b":1}
                       | 1 | {"a":null,"b":1}
                       |   | {"a":null,"b":null}
            """)
    void keyOfMixedTypesSurvives(String a, Long b, String json) throws IOException {
        Schema schema = SchemaBuilder.struct()
                .field("a", Schema.OPTIONAL_STRING_SCHEMA)
                .field("b", Schema.OPTIONAL_INT64_SCHEMA);

        assertThat(throughASink(HeaderValues.key(new Struct(schema).put("a", a).put("b", b))))
                .isEqualTo(json);
    }

    /** Puts the header into a struct, as Debezium's JDBC sink does, and returns it as the docs say to read it. */
    private static String throughASink(SchemaAndValue header) throws IOException {
        try (SimpleHeaderConverter converter = new SimpleHeaderConverter()) {
            byte[] bytes = converter.fromConnectHeader("topic", "h", header.schema(), header.value());
            SchemaAndValue read = converter.toConnectHeader("topic", "h", bytes);
            new Struct(SchemaBuilder.struct().field("h", read.schema())).put("h", read.value());
            String text = new String(bytes, UTF_8);
            return text.startsWith("\"") ? new ObjectMapper().readValue(text, String.class) : text;
        }
    }
}
