package io.rowtail.capture.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotSignalTest {
    @ParameterizedTest
    @ValueSource(strings = {"\"main\".\"My.Table\"", "main.\"My.Table\"", "\"my.table\""})
    void aNameInDoubleQuotesIsTakenAsItIsSpelled(String name) {
        SnapshotSignal signal = SnapshotSignal.parse("""
                {"type": "execute-snapshot", "data": {"data-collections": [%1$s],
                 "additional-conditions": [{"data-collection": %1$s, "filter": "id > 1"}]}}""".formatted(SignalJson.write(name)));

        assertThat(signal.tables().matches("My.Table")).isTrue();
        assertThat(signal.tables().matches("My_Table")).isFalse();
        assertThat(signal.filters("My.Table")).containsExactly("id > 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"additional-conditions", "databases", "data-collections", "Data"})
    void aLimitBesideTheDataIsRefusedAndNotIgnored(String field) {
        assertThatThrownBy(() -> SnapshotSignal.parse("{\"type\": \"stop-snapshot\", \"%s\": []}".formatted(field)))
                .hasMessageContaining("wrong at " + field);
    }
}
