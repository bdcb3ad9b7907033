package io.rowtail.selection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TriedSettingsTest {
    private static final Map<String, String> SETTINGS =
            Map.of("column.exclude.list", "users.email", "table.exclude.list", "log");

    @Test
    void onlyANewOrChangedSettingIsUntried() {
        TriedSettings tried =
                TriedSettings.parse(Stream.of("", TriedSettings.of(SETTINGS).text()));
        assertThat(tried).isEqualTo(TriedSettings.of(SETTINGS));
        assertThat(tried.untried(
                        Map.of("column.exclude.list", "users.mail", "table.exclude.list", "log", "row.filter.t", "a")))
                .containsOnlyKeys("column.exclude.list", "row.filter.t");
    }

    /** The digests that the connector and the agent of 0.2.0 keep of the first setting. */
    @ParameterizedTest
    @ValueSource(strings = {"34a77aba-441e-323f-8d81-018ff256c242", "9bf25664-b3b7-3762-8c60-17f7c670914f"})
    void whatAReleaseHasTriedStaysTried(String digest) {
        assertThat(TriedSettings.parse(Stream.of(digest)).untried(SETTINGS)).containsOnlyKeys("table.exclude.list");
    }
}
