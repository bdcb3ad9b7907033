package io.rowtail.mapping;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rowtail.format.Value;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonbTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jsonb('null')",
                "jsonb('{\"a\": [1, -2.5e3, true, false, null, {}, []], \"é\": \"\\u00e9\\n\\\"\"}')",
                "jsonb('{a: 0x1F, b: -0xff, c: .5, d: -5., e: 5.e2, f: +1, g: Infinity, h: NaN,}')",
                "jsonb('[''it\\''s \"\\x41\\v\\0\\\\x\\' || char(10) || '$1'']')",
                "jsonb_set(jsonb('{}'), '$.k', 'a\"b\\' || char(1, 10, 128512))",
                "jsonb_array(hex(zeroblob(100)), hex(zeroblob(1000)), hex(zeroblob(40000)))",
                "jsonb(replace(hex(zeroblob(450)), '0', '[') || replace(hex(zeroblob(450)), '0', ']'))"
            })
    void printsWhatSqlitePrintsAndSurvivesDamage(String expression) throws SQLException, IOException {
        try (Connection sqlite = DriverManager.getConnection("jdbc:sqlite::memory:");
                Statement statement = sqlite.createStatement();
                ResultSet row = statement.executeQuery("SELECT b, json(b) FROM (SELECT " + expression + " AS b)")) {
            byte[] blob = row.getBytes(1);

            assertThat(JSON.readTree(JsonText.of(new Value.Blob(blob)))).isEqualTo(JSON.readTree(row.getString(2)));
            assertThat(Jsonb.toText(Arrays.copyOf(blob, blob.length - 1))).isNull();
            Random random = new Random(1);
            for (int i = 0; i < 100; i++) {
                byte[] damaged = blob.clone();
                damaged[random.nextInt(Math.min(blob.length, 40))] = (byte) random.nextInt();
                String text = JsonText.of(new Value.Blob(damaged));
                assertThat(text == null || !JSON.readTree(text).isMissingNode()).isTrue();
            }
        }
    }
}
