package io.rowtail.connect.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.connect.Records;
import io.rowtail.format.Value;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamedTypesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            timestamp                | '1970-01-01 00:00:01'              | 1000
            timestamp                | '1970-01-01T00:01Z'                | 60000
            timestamp                | '1970-01-01 02:00:00.250 +02:00'   | 250
            timestamp                | '1970-01-01 00:00:00-0130'         | 5400000
            timestamp                | '1969-12-31 23:59:59.999'          | -1
            timestamp                | '1970-01-02'                       | 86400000
            timestamp                | '1970-01-01 00:00:00.000001'       | null
            timestamp                | '1970-02-30 00:00:00'              | null
            timestamp                | 1709288100123                      | 1709288100123
            timestamp(micros)        | 1500                               | null
            timestamp(seconds)       | 9223372036854775807                | null
            micro_timestamp          | '1970-01-01 00:00:00.000001'       | 1
            micro_timestamp(millis)  | 2                                  | 2000
            zoned_timestamp          | '2024-03-01 10:15:00+01:00'        | '2024-03-01T10:15:00+01:00'
            zoned_timestamp(seconds) | 60                                 | '1970-01-01T00:01:00Z'
            date                     | '1969-12-31'                       | -1
            date                     | '1970-01-02 00:00:01'              | null
            decimal(5,2)             | 7                                  | 7.00
            decimal(5,2)             | '0.10'                             | 0.10
            decimal(5,2)             | 0.1                                | 0.10
            decimal(5,2)             | 1000                               | null
            decimal(5,2)             | '1e999999999'                      | null
            int64                    | '-42'                              | -42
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
            json                     | ''                                 | null
            """)
    void convertsExactlyOrNotAtAll(String type, String literal, String expected) {
        assertThat(Records.show(NamedTypes.parse(type).conversion().apply(value(literal))))
                .isEqualTo(expected);
    }

    private static Value value(String literal) {
        if (literal.startsWith("'")) {
            return new Value.Text(literal.substring(1, literal.length() - 1));
        }
        return literal.contains(".")
                ? new Value.Real(Double.parseDouble(literal))
                : new Value.Int(Long.parseLong(literal));
    }
}
