package io.rowtail.connect;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;

/** Connect's schemas and values, of every type. */
final class RandomData {
    private static final long DAY_MILLIS = 86_400_000;
    private static final List<String> PIECES =
            List.of("a", "é", "語", "😀", "\ud83d", "\ude00", "\"", "\\", "/", "\n", "\0", "\u007f", ",\"payload\":");
    private static final List<Double> REALS = List.of(
            0.0, -0.0, 0.1, Double.parseDouble("2e23"), 1e-7, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE);

    private final Random random;

    RandomData(long seed) {
        random = new Random(seed);
    }

    Schema schema(int depth) {
        SchemaBuilder schema = switch (random.nextInt(depth == 0 ? 13 : 26)) {
            case 0, 1, 2, 3, 4, 5, 6, 7, 8 ->
                SchemaBuilder.type(pick(Stream.of(Schema.Type.values())
                        .filter(Schema.Type::isPrimitive)
                        .toList()));
            case 9 -> Decimal.builder(random.nextInt(-2, 12));
            case 10 -> Date.builder();
            case 11 -> Time.builder();
            case 12 -> Timestamp.builder();
            case 13, 14 -> SchemaBuilder.array(schema(depth - 1));
            case 15 -> SchemaBuilder.map(random.nextBoolean() ? Schema.STRING_SCHEMA : schema(0), schema(depth - 1));
            default -> struct(depth);
        };
        if (random.nextBoolean()) {
            schema.optional();
        }
        if (oneIn(4)) {
            schema.doc(text()).version(1).parameter(text(), text());
        }
        if (schema.type() != Schema.Type.STRUCT && oneIn(3)) {
            schema.defaultValue(value(schema, false));
        }
        return schema.build();
    }

    private SchemaBuilder struct(int depth) {
        SchemaBuilder struct = SchemaBuilder.struct().name(oneIn(2) ? null : text());
        for (int i = random.nextInt(6); i > 0; i--) {
            struct.field(i == 2 ? "payload" : i + text(), schema(depth - 1));
        }
        return struct;
    }

    /** @param faulty whether parts of it may be missing, or be of another schema */
    Object value(Schema schema, boolean faulty) {
        if ((faulty || schema.isOptional()) && oneIn(6)) {
            return null;
        }
        if (faulty && oneIn(6)) {
            return value(schema(1), false);
        }
        int skew = faulty && oneIn(3) ? 1 : 0;
        return switch (String.valueOf(schema.name())) {
            case Decimal.LOGICAL_NAME ->
                new BigDecimal(
                        new BigInteger(bytes(1)).multiply(BigInteger.TEN.pow(random.nextInt(3))),
                        Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD)) + skew);
            case Date.LOGICAL_NAME -> instant(random.nextInt(-30_000, 30_000) * DAY_MILLIS + skew);
            case Time.LOGICAL_NAME -> instant(random.nextLong(DAY_MILLIS) + skew * DAY_MILLIS);
            case Timestamp.LOGICAL_NAME -> instant(random.nextLong() >> 20);
            default -> plain(schema, faulty);
        };
    }

    private Object plain(Schema schema, boolean faulty) {
        return switch (schema.type()) {
            case INT8 -> (byte) random.nextInt();
            case INT16 -> (short) random.nextInt();
            case INT32 -> random.nextInt();
            case INT64 -> random.nextLong() >> random.nextInt(64);
            case FLOAT32 -> oneIn(2) ? pick(REALS).floatValue() : Float.intBitsToFloat(random.nextInt());
            case FLOAT64 -> oneIn(2) ? pick(REALS) : Double.longBitsToDouble(random.nextLong());
            case BOOLEAN -> random.nextBoolean();
            case STRING -> oneIn(50) ? text().repeat(2000) : text();
            case BYTES -> oneIn(8) ? ByteBuffer.wrap(bytes(0)) : bytes(0);
            case ARRAY ->
                Stream.generate(() -> value(schema.valueSchema(), faulty))
                        .limit(random.nextInt(4))
                        .toList();
            case MAP -> {
                Map<Object, Object> map = new HashMap<>();
                for (int i = random.nextInt(3); i > 0; i--) {
                    map.put(value(schema.keySchema(), faulty), value(schema.valueSchema(), faulty));
                }
                yield map;
            }
            case STRUCT -> {
                Struct struct = new Struct(schema);
                for (Field field : schema.fields()) {
                    try {
                        struct.put(field, value(field.schema(), faulty));
                    } catch (DataException refused) {
                        // The field stays unset, which is a fault too.
                    }
                }
                yield struct;
            }
        };
    }

    private static java.util.Date instant(long millis) {
        return java.util.Date.from(Instant.ofEpochMilli(millis));
    }

    private byte[] bytes(int atLeast) {
        byte[] bytes = new byte[atLeast + random.nextInt(oneIn(5) ? 200 : 5)];
        random.nextBytes(bytes);
        return bytes;
    }

    private String text() {
        return Stream.generate(() -> pick(PIECES)).limit(random.nextInt(5)).collect(Collectors.joining());
    }

    private boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
