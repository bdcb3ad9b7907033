package io.rowtail.connect;

import static io.rowtail.connect.Records.after;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random declarations, values and tenants. SQLite says what each value means. {@code -Dseeds=N} runs more. */
class RandomTypesTest extends ConnectorFixture {
    private static final int TENANTS = 4;
    private static final int COLUMNS = 16;
    private static final int TABLES = 5;
    private static final String ID = "0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b";

    private record Family(String declarations, String values) {}

    private static final List<Family> FAMILIES = List.of(
            new Family("INT;BIGINT;tinyint(1);BOOL", "0;1;1;0;7;9007199254740993"),
            new Family("REAL;DECIMAL(4,2);DECIMAL(20);NUMERIC", "5;2.75;1.08437;123.45;9007199254740993"),
            new Family("TEXT;STRING;BLOB;", "'a';'b';'007';5;'5';x'61'"),
            new Family(
                    "UUID",
                    "'%1$s';upper('%1$s');replace('%1$s','-','');'{%1$s}';replace('%1$s','b','c')".formatted(ID)),
            new Family(
                    "DATE;DATETIME",
                    "'2024-03-01';'2024-03-01 00:00:00';'2024-03-01 10:20:30';'2024-03-01T10:20:30';'2024-03-01 10:20:30.500';'2024-03-01 10:20:30.5'"),
            new Family(
                    "DATETIME;TIMESTAMP",
                    "'2024-03-01 10:20:30Z';'2024-03-01 11:20:30+01:00';'2024-03-01 10:20:30';1709288430;1709251200"),
            new Family("DATE;TIMESTAMP", "1709251200000;1709288430123;0;-52704000000;253402214400000"));

    private static final String ODD = "NULL;NULL;'';'n/a';1.5;9e999;x'ff';'0000-00-00 00:00:00'";

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("seeds", 4));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void keysStayDistinctTypesStayPutAndEachValueIsRightOrLoud(long seed) {
        Random random = new Random(seed);
        List<List<Family>> tables = new ArrayList<>();
        StringBuilder schema = new StringBuilder("PRAGMA synchronous = OFF; CREATE TABLE z (done);");
        for (int t = 0; t < TABLES; t++) {
            List<Family> columns = random.ints(COLUMNS, 0, FAMILIES.size())
                    .mapToObj(FAMILIES::get)
                    .toList();
            tables.add(columns);
            schema.append(IntStream.range(0, COLUMNS)
                    .mapToObj(c -> "c%d %s".formatted(c, pick(random, columns.get(c).declarations)))
                    .collect(joining(", ", "CREATE TABLE t%d (n INT, ".formatted(t), key(t))));
        }
        List<Path> tenants = IntStream.range(0, TENANTS)
                .mapToObj(i -> app.create(directory.resolve(i + ".db"), schema + inserts(random, tables, 0, 1)))
                .toList();
        driver.with("database.glob=" + directory + "/*.db", "tasks.max=2").start();
        List<SourceRecord> records = new ArrayList<>(settle(tenants, 1));
        tenants.forEach(tenant -> app.execute(tenant, inserts(random, tables, 1, 5)));
        records.addAll(settle(tenants, 2));

        records.removeIf(record -> record.topic().equals("app.z"));
        assertThat(records).hasSizeGreaterThan(TENANTS * TABLES);
        assertThat(records)
                .map(record -> record.topic() + Records.show(record.key()).replaceAll("(?i)(?<=\\d)\\.0+\\b", ""))
                .doesNotHaveDuplicates();
        Map<String, Schema> types = new HashMap<>();
        Map<String, Set<ChronoUnit>> units = new HashMap<>();
        for (SourceRecord record : Converters.assertRoundTrips(records)) {
            List<String> stored = stored(record);
            for (int c = 0; c < COLUMNS; c++) {
                check(record, "c" + c, stored.subList(3 * c, 3 * c + 3), types, units);
            }
        }
    }

    /** A tenant stops at a key that could collide, so the tables with random keys come last. */
    private static String key(int table) {
        return ", PRIMARY KEY (%s));".formatted(table < TABLES - 2 ? "n" : "c0");
    }

    /** Until each tenant has sent its marker, or has stopped at a key that could collide. */
    private List<SourceRecord> settle(List<Path> tenants, int marker) {
        tenants.forEach(tenant -> app.execute(tenant, "INSERT INTO z VALUES (%d)".formatted(marker)));
        driver.pollUntil(() -> {
            String log = log();
            return tenants.stream()
                    .allMatch(tenant -> log.lines()
                                    .anyMatch(line ->
                                            line.contains("Cannot follow " + tenant) && line.contains("key column c0"))
                            || driver.unread().stream()
                                    .anyMatch(record -> record.topic().equals("app.z")
                                            && tenant.endsWith(after(record).getString("_db"))
                                            && after(record).get("done").equals((long) marker)));
        });
        return driver.take(driver.unread().size());
    }

    /** Three texts for each column: its storage class, its value, and the instant that SQLite reads in it. */
    private List<String> stored(SourceRecord record) {
        String columns = IntStream.range(0, COLUMNS)
                .mapToObj(("typeof(c%1$d), iif(typeof(c%1$d) = 'blob', lower(hex(c%1$d)), c%1$d),"
                        + " strftime('%%Y-%%m-%%dT%%H:%%M:%%fZ', c%1$d)")::formatted)
                .collect(joining(", "));
        String query = "SELECT %s FROM %s WHERE n = %s"
                .formatted(
                        columns,
                        Records.source(record).get("table"),
                        after(record).get("n"));
        return List.of(app.query(directory.resolve(after(record).getString("_db")), query)
                .get(0)
                .split("\\|", -1));
    }

    private void check(
            SourceRecord record,
            String field,
            List<String> stored,
            Map<String, Schema> types,
            Map<String, Set<ChronoUnit>> units) {
        Struct row = after(record);
        Object sent = row.get(field);
        Schema schema = row.schema().field(field).schema();
        String name = record.topic() + "." + field;
        String text = stored.get(0).equals("real")
                ? Double.valueOf(stored.get(1).replace("Inf", "Infinity")).toString()
                : stored.get(1);
        String what = "%s as %s for %s".formatted(name, Records.show(sent), stored);
        boolean existed = row.getInt64("n") == 0;
        Schema usual = types.computeIfAbsent(name, any -> existed ? schema : null);
        Header header = record.headers().lastWithName("__rowtail.stored.after." + field);
        if (usual != null && !schema.equals(usual)) {
            assertThat(existed && !field.equals("c0"))
                    .as("an existing value is a misfit: " + what)
                    .isFalse();
            assertThat(schema.name()).as(what).isNull();
            assertThat(log()).as(what).contains("column " + field + " that");
        }
        if (header != null) {
            assertThat(header.value()).as(what).isEqualTo(text);
            assertThat(sent == null ? text.matches("|0000.*") : !existed)
                    .as("only a new value is cut: " + what)
                    .isTrue();
        } else if (stored.get(0).equals("null")) {
            assertThat(sent).as(what).isNull();
        } else if (sent instanceof byte[] bytes) {
            assertThat(stored.get(0).equals("blob") ? Records.show(bytes).substring(1) : new String(bytes, UTF_8))
                    .as(what)
                    .isEqualTo(text);
        } else if (String.valueOf(schema.name()).contains(".time.")) {
            Instant instant = sent instanceof String iso
                    ? OffsetDateTime.parse(iso).toInstant()
                    : sent instanceof Integer days
                            ? Instant.parse(LocalDate.ofEpochDay(days) + "T00:00:00Z")
                            : Instant.EPOCH.plus((Long) sent, ChronoUnit.MICROS);
            if (stored.get(0).equals("text")) {
                assertThat(instant).as(what).isEqualTo(stored.get(2));
            } else {
                Set<ChronoUnit> possible = units.computeIfAbsent(
                        name, any -> new HashSet<>(Set.of(ChronoUnit.SECONDS, ChronoUnit.MILLIS)));
                possible.removeIf(
                        unit -> !Instant.EPOCH.plus(duration(text, unit)).equals(instant));
                assertThat(possible).as("one unit: " + what).isNotEmpty();
            }
        } else if (String.valueOf(schema.name()).endsWith("Uuid")) {
            assertThat(((String) sent).replace("-", "")).as(what).isEqualToIgnoringCase(text.replaceAll("[-{}]", ""));
        } else if (sent instanceof String) {
            assertThat(sent).as(what).isEqualTo(text);
        } else {
            assertThat(new BigDecimal(sent instanceof Boolean flag ? flag ? "1" : "0" : sent.toString()))
                    .as(what)
                    .isEqualByComparingTo(text);
            assertThat(text).as(what).doesNotStartWith("00");
        }
    }

    private static Duration duration(String count, ChronoUnit unit) {
        BigDecimal[] parts = new BigDecimal(count).divideAndRemainder(BigDecimal.ONE);
        return unit.getDuration()
                .multipliedBy(parts[0].longValue())
                .plusNanos(
                        parts[1].multiply(BigDecimal.valueOf(unit.getDuration().toNanos()))
                                .longValue());
    }

    private static String inserts(Random random, List<List<Family>> tables, int from, int to) {
        StringBuilder sql = new StringBuilder("BEGIN;");
        for (int t = 0; t < tables.size(); t++) {
            List<Family> columns = tables.get(t);
            for (int n = from; n < to; n++) {
                sql.append(IntStream.range(0, COLUMNS)
                        .mapToObj(c -> pick(random, c > 0 && random.nextInt(8) == 0 ? ODD : columns.get(c).values))
                        .collect(joining(", ", "INSERT OR IGNORE INTO t%d VALUES (%d, ".formatted(t, n), ");")));
            }
        }
        return sql + "COMMIT";
    }

    private static String pick(Random random, String choices) {
        String[] all = choices.split(";", -1);
        return all[random.nextInt(all.length)];
    }
}
