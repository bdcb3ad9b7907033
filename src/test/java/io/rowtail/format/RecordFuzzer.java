package io.rowtail.format;

import io.rowtail.testing.MemoryPages;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** The input is a record, and its length picks the encoding. Text that is accepted must be the record's own bytes. */
public final class RecordFuzzer {
    private static final List<Charset> ENCODINGS =
            List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE);

    private RecordFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        byte[] leaves = new byte[1024];
        leaves[512] = 13;
        Charset encoding = ENCODINGS.get(input.length % 3);
        BtreePage page = new Image(new MemoryPages(leaves, 512), 512, encoding).btreePage(2);
        Cell cell = new Cell(page, 1, input.length, 0, 0, 0);
        Value[] fields = new Value[64];
        try {
            new RecordReader(cell, input, 0, input.length).largestField();
            int count = new RecordReader(cell, input, 0, input.length).read(fields);
            String raw = new String(input, StandardCharsets.ISO_8859_1);
            for (Value field : Arrays.copyOf(fields, count)) {
                if (field instanceof Value.Text text
                        && !raw.contains(new String(text.value().getBytes(encoding), StandardCharsets.ISO_8859_1))) {
                    throw new AssertionError("Decoding altered a text.");
                }
            }
        } catch (CorruptDatabaseException expected) {
            // The only way in which damage may show.
        }
    }
}
