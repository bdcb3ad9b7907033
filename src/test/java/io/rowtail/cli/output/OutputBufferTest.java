package io.rowtail.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OutputBufferTest {
    @Test
    void agreesWithTheJdkAcrossItsBoundaries() throws IOException {
        Random random = new Random(1);
        ByteArrayOutputStream written = new ByteArrayOutputStream();
        OutputBuffer out = new OutputBuffer(written);
        StringBuilder expected = new StringBuilder();
        for (int i = 0; i < 500; i++) {
            byte[] blob = new byte[random.nextInt(i % 20 == 0 ? 100_000 : 12)];
            random.nextBytes(blob);
            long number = i == 0 ? Long.MIN_VALUE : random.nextLong() >> random.nextInt(64);
            String text = "é".repeat(blob.length);
            out.putHex(blob);
            out.putNumber(number);
            out.put(text.getBytes(UTF_8));
            expected.append(HexFormat.of().formatHex(blob)).append(number).append(text);
        }
        out.flush();
        assertThat(written.toByteArray()).isEqualTo(expected.toString().getBytes(UTF_8));
    }
}
