package io.rowtail.capture.decoding;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.capture.stream.SnapshotSignal;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotQueueTest {
    @ParameterizedTest
    @CsvSource({"main.t, false", "public.t, true", "u, true"})
    void aConditionForNoneOfItsTablesSkipsASignal(String collection, boolean isSkipped) {
        SnapshotQueue queue = new SnapshotQueue();
        queue.signals.add(SnapshotSignal.parse("""
                {"id": "s", "type": "execute-snapshot", "data": {"data-collections": ["t"],
                 "additional-conditions": [{"data-collection": "%s", "filter": "id = 1"}]}}""".formatted(collection)));
        List<String> warnings = new ArrayList<>();

        queue.applySignals(List.of("t", "u"), warnings::add);

        assertThat(queue.current().isEmpty()).isEqualTo(isSkipped);
        assertThat(warnings).hasSize(isSkipped ? 1 : 0).allMatch(warning -> warning.contains("additional-conditions"));
    }
}
