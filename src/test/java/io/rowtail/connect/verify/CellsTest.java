package io.rowtail.connect.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.Value;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CellsTest {
    @ParameterizedTest
    @CsvSource({
        "2.00,2",
        "-0.0,0",
        "1.50,1.5",
        "0.10000000000000002000,0.10000000000000002",
        "1E+300,1e300",
        "1E+18,1e18"
    })
    void aDecimalEqualsTheDoubleThatPrintsItsDigits(BigDecimal decimal, double real) {
        assertThat(Cells.number(decimal)).isEqualTo(Cells.number(real));
    }

    @ParameterizedTest
    @ValueSource(strings = {"9007199254740993", "9223372036854775809", "0.10000000000000000001", "1e999"})
    void aDecimalThatNoDoubleHoldsEqualsNone(BigDecimal decimal) {
        assertThat(Cells.number(decimal)).isNotEqualTo(Cells.number(decimal.doubleValue()));
    }

    @Test
    void textIsANumberOnlyAsNumbersArePrinted() {
        assertThat(Stream.of("7", "1.50", "1e+20", "007", "+7", "7.").map(Cells::number))
                .containsExactly(7L, 1.5, 1e20, "007", "+7", "7.");
    }

    @Test
    void aKeyComesBackFromItsBytes() {
        Object[] key = {
            null,
            -1L,
            0.5,
            "é".repeat(300),
            new byte[] {0},
            new Value.InvalidText(new byte[] {-1}),
            new BigDecimal("0.10000000000000000001"),
            new Moment(SinkColumn.Storage.TIME, 1)
        };
        CellBytes written = new CellBytes();
        Arrays.asList(key).forEach(written::add);

        assertThat(CellBytes.read(Arrays.copyOf(written.bytes, written.size)).toArray())
                .isEqualTo(key);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2024-03-01 10:20:30.500000", "2024-03-01T10:20:30.500Z", "2024-03-01 10:20:30.5+00:00"})
    void aStrayTimeCanBeSpelledAsApplicationsDo(String stored) {
        assertThat(KeySpellings.of(Moment.of(SinkColumn.Storage.TIMESTAMP, Instant.parse("2024-03-01T10:20:30.5Z"))))
                .contains(new Value.Text(stored));
    }

    @ParameterizedTest
    @CsvSource({
        "fbff,fbff",
        "+/8=,fbff",
        "-_8=,fbff",
        "00112233-4455-6677-8899-aabbccddeeff,00112233445566778899aabbccddeeff",
        "00112233-4455-6677-8899-aabbccddeeff,33221100554477668899aabbccddeeff"
    })
    void aStrayTextMayStandForABlob(String inSink, String blob) {
        assertThat(KeySpellings.of(inSink))
                .contains(new Value.Blob(HexFormat.of().parseHex(blob)));
    }

    @Test
    void jsonIsTheSameAsJsonbGivesItBack() {
        assertThat(Cells.json("{\"b\":1e2,\"a\":[1.50,\"\\u00e9\"]}"))
                .isEqualTo(Cells.json("{\"a\": [1.50, \"é\"], \"b\": 100}"))
                .isNotEqualTo(Cells.json("{\"a\": [1.50000000000000000001, \"é\"], \"b\": 100}"));
    }
}
