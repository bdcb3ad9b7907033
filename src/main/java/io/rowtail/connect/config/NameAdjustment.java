package io.rowtail.connect.config;

import static java.util.stream.Collectors.joining;

import io.rowtail.support.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Debezium's ways to make names fit for Avro, except that no two tables or columns end up with one name. */
public enum NameAdjustment {
    NONE,
    AVRO,
    AVRO_UNICODE;

    private static final Pattern DOT = Pattern.compile("\\.");

    /** What precedes {@code .Key}, {@code .Value} and {@code .Envelope} in the schemas of a table. */
    String schemaName(String prefix, String delimiter, String table) {
        if (this == NONE) {
            return Names.topic(prefix, delimiter, table);
        }
        String namespace = DOT.splitAsStream(prefix).map(this::adjust).collect(joining("."));
        return namespace + "." + (this == AVRO ? Names.avro(table) : Names.avroUnicode(table));
    }

    /** Distinct field names for a table's columns, none of them reserved. */
    public List<String> fieldNames(List<String> columns, Set<String> reserved) {
        List<String> plain = columns.stream().map(this::adjust).toList();
        Set<String> taken = new HashSet<>(reserved);
        taken.addAll(plain);
        List<String> fields = new ArrayList<>(plain);
        for (int i = 0; i < fields.size(); i++) {
            String name = plain.get(i);
            boolean shared = !name.equals(columns.get(i)) && Collections.frequency(plain, name) > 1;
            if (shared || reserved.contains(name)) {
                name = Names.avroUnicode(columns.get(i));
                while (!taken.add(name)) {
                    name += "_";
                }
                fields.set(i, name);
            }
        }
        return fields;
    }

    private String adjust(String name) {
        if (this == AVRO_UNICODE || name.isEmpty()) {
            return Names.avroUnicode(name);
        }
        return this == NONE ? name : name.replaceAll("[^A-Za-z0-9_]", "_").replaceFirst("^(?=[0-9])", "_");
    }
}
