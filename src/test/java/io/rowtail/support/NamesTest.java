package io.rowtail.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NamesTest {
    @Test
    void ordinaryNamesAreUnchanged() {
        assertThat(Names.topic("shop.eu", ".", "order_user-2")).isEqualTo("shop.eu.order_user-2");
        assertThat(Names.flatten("tenant_1.db")).isEqualTo("tenant_1.db");
        assertThat(Names.avro("first_name")).isEqualTo("first_name");
    }

    @Test
    void anyTwoNamesStayDistinctAndBecomeLegal() {
        List<String> parts =
                List.of("a", "1", "_", ".", " ", "$", "/", "u0020", "_u005f", "_u002e", "é", "😀", "x".repeat(120));
        Random random = new Random(1);
        Set<String> names = new HashSet<>();
        while (names.size() < 3000) {
            StringBuilder name = new StringBuilder();
            random.ints(random.nextInt(6), 0, parts.size()).forEach(part -> name.append(parts.get(part)));
            names.add(name.toString());
        }

        assertDistinctAndLike(
                "p_[\\w-]{1,247}",
                names.stream()
                        .map(name -> Names.topic("p", ".", name).replace('.', '_'))
                        .toList());
        assertDistinctAndLike(
                "[\\w-][\\w.-]{0,248}", names.stream().map(Names::flatten).toList());
        assertDistinctAndLike("[A-Za-z_]\\w*", names.stream().map(Names::avro).toList());
        assertDistinctAndLike(
                "[A-Za-z_]\\w*", names.stream().map(Names::avroUnicode).toList());
    }

    private static void assertDistinctAndLike(String pattern, List<String> names) {
        assertThat(new HashSet<>(names)).hasSameSizeAs(names).allMatch(name -> name.matches(pattern));
    }
}
