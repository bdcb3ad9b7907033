package io.rowtail.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.RowtailException;
import io.rowtail.capture.engine.LiveRows;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.testing.Contents;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowConditionTest {
    private static final Table TABLE = new Table(
            "t", List.of(new Column("v", "TEXT", false, null, 0, false)), Table.Kind.ROWID, false, "CREATE TABLE t(v)");
    private static final List<String> CONDITIONS = List.of(
            "v",
            "v = 1",
            "v = '1'",
            "V IN (1, 'abc') -- a comment",
            "\"v\" > 'ÿ'",
            "[v] < x'01'",
            "v / 2 = 0.5",
            "typeof(v) = 'text' AND length(CAST(v AS BLOB)) > 3",
            "v = 'ABC' COLLATE BINARY OR v IS NULL",
            "v LIKE 'a%' AND id <> v",
            "date(v) > '2020' AND v <> 'UTC' AND (v NOT IN ('now'))");

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "UTF-8    | v INTEGER)",
                "UTF-8    | v REAL)",
                "UTF-8    | v)",
                "UTF-8    | v DECIMAL(10, 2) CHECK (v COLLATE NOCASE <> 'z'))",
                "UTF-8    | \"V\" VARCHAR(9) NULL COLLATE \"NoCase\")",
                "UTF-8    | v TEXT COLLATE RTRIM, UNIQUE (id, v COLLATE NOCASE))",
                "UTF-8    | v ANY)",
                "UTF-8    | v ANY) STRICT, WITHOUT ROWID",
                "UTF-16LE | v TEXT)"
            })
    void itIsTrueOfTheRowsThatSelectFinds(String encoding, String rest, @TempDir Path directory) throws SQLException {
        Path file = directory.resolve("app.db");
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement statement = db.createStatement()) {
            statement.executeUpdate("""
                    PRAGMA encoding = '%s'; CREATE TABLE t(id INTEGER PRIMARY KEY, %s;
                    INSERT INTO t VALUES (1, 1), (2, '1'), (3, 1.0), (4, 'abc'), (5, 'ABC'), (6, 'abc  '), (7, NULL),
                        (8, x'00'), (9, 'Ā'), (10, ''), (11, 0), (12, '2024-01-01'), (13, x'')""".formatted(encoding, rest));
        }
        List<Row> rows = LiveRows.read(file, version -> {
            List<Row> all = new ArrayList<>();
            version.forEach("t", all::add);
            return all;
        });
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:" + file)) {
            for (String text : CONDITIONS) {
                Predicate<List<Value>> test =
                        RowCondition.parse(text).on(rows.get(0).table(), Charset.forName(encoding));
                assertThat(rows.stream()
                                .filter(row -> test.test(row.values()))
                                .map(row -> "" + ((Value.Int) row.get("id")).value()))
                        .as(text)
                        .containsExactlyElementsOf(
                                Contents.strings(db, "SELECT id FROM t WHERE " + text + "\nORDER BY id"));
            }
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '~',
            value = {
                "v IN (SELECT 1)                       # has a subquery",
                "v IN sqlite_schema                    # subqueries prohibited",
                "random() > 0                          # non-deterministic",
                "v > CURRENT_DATE                      # non-deterministic",
                "v IS NULL OR v > date('NOW', '-1 day') # clock",
                "v IS NULL OR date(trim(v), lower('UTC')) # clock",
                "v > unixepoch()                       # non-deterministic",
                "v = ?                                 # parameters prohibited",
                "count(*) > 0                          # aggregate",
                "length(\"zeroblob\"(999999999))       # no bound",
                "hex(hex(hex(hex(hex(hex(hex(hex(hex(hex(hex(hex(hex(1))))))))))))) # too big",
                "1) OR (1                              # not one whole",
                "1; DROP TABLE t                       # not one whole",
                "v = 'open                             # not one whole",
                "1 /* open                             # not one whole",
                "-- nothing                            # not one whole",
                "\"gone\" <> 'draft'                   # no such column: gone",
                "rowid > 1                             # no such column: rowid"
            })
    void itRefusesWhatIsNotAFunctionOfTheRow(String text, String reason) {
        assertThatThrownBy(() -> RowCondition.parse(text).on(TABLE, UTF_8))
                .isInstanceOf(RowtailException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aFailureQuotesNoValueAndLeavesItUsable() {
        Predicate<List<Value>> test =
                RowCondition.parse("json_extract('{\"a\": 1}', v)").on(TABLE, UTF_8);

        assertThatThrownBy(() -> test.test(List.of(new Value.Text("SECRET"))))
                .hasMessageNotContaining("SECRET")
                .hasNoCause();
        assertThat(test.test(List.of(new Value.Text("$.a")))).isTrue();
    }
}
