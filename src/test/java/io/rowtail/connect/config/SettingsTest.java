package io.rowtail.connect.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.selection.Selection;
import org.junit.jupiter.api.Test;

class SettingsTest {
    /** The commands read a connector's JSON without its definition, and refuse what looks like a misspelt filter. */
    @Test
    void onlyTheSelectionsSettingsLookLikeFilters() {
        assertThat(Settings.definition().names())
                .filteredOn(Selection::looksLikeFilter)
                .isNotEmpty()
                .allMatch(Selection::isSetting);
    }
}
