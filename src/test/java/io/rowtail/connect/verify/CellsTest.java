package io.rowtail.connect.verify;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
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
    void jsonIsTheSameAsJsonbGivesItBack() {
        assertThat(Cells.json("{\"b\":1e2,\"a\":[1.50,\"\\u00e9\"]}"))
                .isEqualTo(Cells.json("{\"a\": [1.50, \"é\"], \"b\": 100}"))
                .isNotEqualTo(Cells.json("{\"a\": [1.50000000000000000001, \"é\"], \"b\": 100}"));
    }
}
