package io.rowtail.connect.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.connect.Records;
import io.rowtail.connect.TaskDriver;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import java.util.Date;
import java.util.HexFormat;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Schema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A result after {@code ~} has lost something, and {@code null} is a misfit. */
class FieldTypesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            timestamp                | '1970-01-01 00:00:01'              | 1000
            timestamp                | '1970-01-01T00:01Z'                | 60000
            timestamp                | '1970-01-01 02:00:00.250 +02:00'   | ~250
            timestamp                | '1970-01-01 00:00:00-0130'         | ~5400000
            timestamp                | '1970-01-01 00:00:01 UTC'          | 1000
            timestamp                | '1969-12-31 23:59:59.999'          | -1
            timestamp                | '1969-12-31 23:59:59.9999'         | ~-1
            timestamp                | '1970-01-02'                       | 86400000
            timestamp                | '1970-02-29 00:00:00'              | null
            timestamp                | '0000-00-00 00:00:00'              | null
            timestamp                | '1970-01-01 24:00:00'              | null
            timestamp                | '1970-01-01 10:00:00 PM'           | null
            timestamp                | '1970-01-01 10:00:00+19:00'        | null
            timestamp                | '1970-01-01 10'                    | null
            timestamp                | 1709288100123                      | 1709288100123
            timestamp(micros)        | 1500                               | ~1
            timestamp(nanos)         | -1000000                           | -1
            timestamp(seconds)       | 9223372036854775807                | null
            timestamp(apple)         | 9223372036854775807                | null
            timestamp(seconds)       | 1.0e300                            | null
            timestamp(seconds)       | -0.25                              | -250
            timestamp(apple)         | 730981230.75                       | 1709288430750
            timestamp(julian)        | 2460370.930904201                  | 1709288430123
            timestamp(julian)        | 2440588                            | 43200000
            timestamp(auto)          | 100000000000                       | 100000000000
            timestamp(auto)          | 1000000000                         | 1000000000000
            timestamp(auto)          | 0                                  | 0
            timestamp(auto)          | 99999999999                        | null
            timestamp(auto)          | 100000000000001                    | null
            micro_timestamp          | '1970-01-01 00:00:00.0000019'      | ~1
            micro_timestamp          | '0001-01-01 00:00:00 +0000 UTC'    | -62135596800000000
            micro_timestamp(millis)  | 2                                  | 2000
            micro_timestamp(seconds) | 1709288430.123456                  | 1709288430123456
            micro_timestamp(seconds) | 0.9999999                          | 1000000
            nano_timestamp           | '1970-01-01 00:00:01.123456789'    | 1123456789
            nano_timestamp           | '9999-12-31 00:00:00'              | null
            zoned_timestamp          | '2024-03-01 10:15:00+01:00'        | '2024-03-01T10:15:00+01:00'
            zoned_timestamp          | '2024-03-01 10:15:10.250 -03'      | '2024-03-01T10:15:10.25-03:00'
            zoned_timestamp          | '2024-03-01 10:15:00 +0545 +0545 m=+0.25' | '2024-03-01T10:15:00+05:45'
            zoned_timestamp(seconds) | 60                                 | '1970-01-01T00:01:00Z'
            date                     | '1969-12-31'                       | -1
            date(julian)             | 2440588.5                          | 1
            date                     | '1970-01-02 00:00:01'              | ~1
            time                     | '00:01'                            | 60000000
            time                     | '2000-01-01 00:00:01.5'            | 1500000
            time                     | '00:00:01.1234567'                 | ~1123456
            time                     | '2024-03-01 00:00:01'              | null
            time                     | '10:00:00+01:00'                   | null
            time(seconds)            | 86399.5                            | 86399500000
            time(auto)               | 5                                  | null
            time(seconds)            | 86400                              | null
            decimal(5,2)             | 7                                  | 7.00
            decimal(5,2)             | '0.10'                             | 0.10
            decimal(5,2)             | 0.1                                | 0.10
            decimal(5,2)             | -19.99                             | -19.99
            decimal(5,2)             | 0.010000000000005116               | ~0.01
            decimal(5,2)             | 1.005                              | ~1.01
            decimal(5,2)             | -0.125                             | ~-0.13
            decimal(5,2)             | 999.995                            | null
            decimal(5,2)             | 1000                               | null
            decimal(5,2)             | '1e999999999'                      | null
            decimal(*,2)             | 1000                               | 1000.00
            decimal(40,20)           | 0.1                                | 0.10000000000000000000
            int32                    | -2147483648                        | -2147483648
            int32                    | 2147483648                         | null
            int64                    | '-42'                              | -42
            int64                    | '4.5'                              | null
            int64                    | 3.0                                | 3
            int64                    | 1152921504606847232.0              | 1152921504606847232
            int64                    | 3.5                                | null
            int64                    | '9223372036854775808'              | null
            float64                  | '0.1'                              | 0.1
            float64                  | 9007199254740993                   | null
            float64                  | '9007199254740993'                 | null
            string                   | 5                                  | '5'
            bytes                    | 'a'                                | x61
            boolean                  | 'T'                                | true
            boolean                  | 2                                  | null
            json                     | 5                                  | '5'
            json                     | '{} x'                             | null
            json                     | '["a\\q"]'                         | null
            json                     | ''                                 | null
            json                     | x6c17613b133101                    | '{"a":[1,true]}'
            json                     | x7b2261223a31327d                  | '{"a":12}'
            json                     | xff                                | null
            uuid                     | '{0190A1B2-C3D4-7E5F-8A9B-0C1D2E3F4A5B}' | '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b'
            uuid                     | 'f190a1b2c3d47e5f8a9b0c1d2e3f4a5b' | 'f190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b'
            uuid                     | 'g190a1b2c3d47e5f8a9b0c1d2e3f4a5b' | null
            uuid                     | xf190a1b2c3d48e5f8a9b0c1d2e3f4a5b  | 'f190a1b2-c3d4-8e5f-8a9b-0c1d2e3f4a5b'
            uuid(le)                 | xb2a190f1d4c35f8e8a9b0c1d2e3f4a5b  | 'f190a1b2-c3d4-8e5f-8a9b-0c1d2e3f4a5b'
            uuid(text)               | xf190a1b2c3d48e5f8a9b0c1d2e3f4a5b  | null
            """)
    void converts(String type, String literal, String expected) {
        ColumnType parsed = ColumnType.parse(type);

        assertThat(convert(field(type, "type.mapping=declared"), literal)).isEqualTo(expected);
        assertThat(ColumnType.parse(parsed.toString())).isEqualTo(parsed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            decimal.handling.mode=string         | decimal(12,8)   | 0.00000001 | STRING | '0.00000001'
            decimal.handling.mode=string         | decimal         | 12345678.5 | STRING | '12345678.5'
            decimal.handling.mode=double         | decimal(5,2)    | 0.125      | FLOAT64 | ~0.13
            binary.handling.mode=hex             | bytes           | xcafe      | STRING | 'cafe'
            binary.handling.mode=base64          | bytes           | xfbff      | STRING | '+/8='
            binary.handling.mode=Base64-URL-Safe | bytes           | xfbff      | STRING | '-_8='
            time.precision.mode=connect          | date            | '1970-01-02' | org.apache.kafka.connect.data.Date | 86400000
            time.precision.mode=connect          | time            | '00:00:01.0005' | org.apache.kafka.connect.data.Time | ~1000
            time.precision.mode=connect          | micro_timestamp | '1970-01-02' | org.apache.kafka.connect.data.Timestamp | 86400000
            time.precision.mode=connect          | zoned_timestamp | '1970-01-02' | io.debezium.time.ZonedTimestamp | '1970-01-02T00:00:00Z'
            time.precision.mode=isostring        | date            | '2017-09-15' | io.debezium.time.IsoDate | '2017-09-15Z'
            time.precision.mode=isostring        | time            | '04:05:11.789' | io.debezium.time.IsoTime | '04:05:11.789Z'
            time.precision.mode=isostring        | timestamp       | '2019-07-09 02:00+02:00' | io.debezium.time.IsoTimestamp | ~'2019-07-09T00:00:00Z'
            time.precision.mode=microseconds     | timestamp       | 5          | io.debezium.time.MicroTimestamp | 5000
            time.precision.mode=nanoseconds      | time            | '00:00:01.1234567' | io.debezium.time.NanoTime | 1123456700
            time.precision.mode=adaptive_time_microseconds | time  | '00:00:01' | io.debezium.time.MicroTime | 1000000
            """)
    void followsDebeziumsModes(String setting, String type, String literal, String schemaName, String expected) {
        FieldType field = field(type, setting);
        Schema schema = field.schema(false);

        assertThat(schema.name() == null ? schema.type().name() : schema.name()).isEqualTo(schemaName);
        assertThat(convert(field, literal)).isEqualTo(expected);
    }

    private static FieldType field(String type, String setting) {
        return new FieldTypes(new ConnectorConfig(TaskDriver.parse("topic.prefix=app", setting)).types())
                .of(ColumnType.parse(type));
    }

    private static String convert(FieldType field, String literal) {
        Object result = field.conversion().apply(value(literal));
        Object value = result instanceof ColumnType.Inexact inexact ? inexact.value() : result;
        ConnectSchema.validateValue(field.schema(true), value);
        return (result instanceof ColumnType.Inexact ? "~" : "")
                + Records.show(value instanceof Date date ? date.toInstant().toEpochMilli() : value);
    }

    private static Value value(String literal) {
        if (literal.startsWith("'")) {
            return new Value.Text(literal.substring(1, literal.length() - 1));
        }
        if (literal.startsWith("x")) {
            return new Value.Blob(HexFormat.of().parseHex(literal.substring(1)));
        }
        return literal.contains(".")
                ? new Value.Real(Double.parseDouble(literal))
                : new Value.Int(Long.parseLong(literal));
    }
}
