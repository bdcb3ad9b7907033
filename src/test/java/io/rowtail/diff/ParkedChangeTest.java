package io.rowtail.diff;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class ParkedChangeTest {
    @Test
    void everyKindOfValueComesBackAsItWas() throws IOException {
        // The pairs of surrogates start at odd places, so that a piece ends inside one.
        Row before = row(new Value.Text("\0" + "😀".repeat(40_000)), new Value.Text(""), new Value.Int(1));
        Row after = row(new Value.Blob(new byte[] {1, 2}), new Value.InvalidText(new byte[] {-1}), new Value.Text("€"));
        RowChange change = new RowChange(before, after);

        try (ParkedChange parked = new ParkedChange(change, Diffs.SPILL)) {
            assertThat(parked.outline().before().values().get(0)).isEqualTo(new Value.Text(""));
            assertThat(parked.restore()).isEqualTo(change);
        }
    }

    private static Row row(Value... values) {
        return new Row(new Table("t", List.of(), Table.Kind.ROWID, false, ""), OptionalLong.of(1), List.of(values));
    }
}
