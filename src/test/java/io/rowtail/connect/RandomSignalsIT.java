package io.rowtail.connect;

import static io.rowtail.connect.IncrementalSnapshotTest.isNote;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Signals, filter changes, writes and kills at random leave a mirror equal to the filtered SELECT. The mirror is damaged
 * before each signal, so only the signal can put it right. {@code -Dseeds=N} runs more.
 */
class RandomSignalsIT extends SignalFixture {
    private static final int STEPS = 60;
    private static final int KEYS = 150;
    private static final Map<String, String> DEFINITIONS = new TreeMap<>(Map.of(
            "a", "(k INTEGER PRIMARY KEY, v INTEGER)",
            "b", "(k INT PRIMARY KEY, v INTEGER)",
            "c", "(k INTEGER, v INTEGER, PRIMARY KEY (k DESC)) WITHOUT ROWID"));
    private static final List<String> TABLES = List.copyOf(DEFINITIONS.keySet());

    private final Map<String, Map<Long, Long>> mirror = new TreeMap<>();
    private final Map<String, String> filters = new TreeMap<>();
    private final Set<String> unfinished = new HashSet<>();
    private final Set<Object> committed = new HashSet<>();
    private Random random;
    private boolean exactlyOnce;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 4));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theMirrorEndsEqualToTheFilteredSelect(int seed) {
        random = new Random(seed * 7919L);
        exactlyOnce = seed % 2 == 1;
        driver.throughAgent(seed % 4 >= 2 ? directory.resolve("agent") : null);
        StringBuilder script = new StringBuilder();
        DEFINITIONS.forEach((table, definition) -> {
            mirror.put(table, new TreeMap<>());
            filters.put(table, "1");
            script.append("""
                    CREATE TABLE %1$s %2$s; WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < %3$d)
                    INSERT INTO %1$s SELECT i * 37 %% (%3$d + 1), i FROM n;""".formatted(table, definition, KEYS));
        });
        app.create(database, "PRAGMA synchronous = OFF;" + script);
        driver.with("database.path=" + database, "incremental.snapshot.chunk.size=16", "max.batch.size=11")
                .with("transaction.boundary=" + (exactlyOnce ? "connector" : "poll"))
                .start();
        while (TABLES.stream().anyMatch(table -> mirror.get(table).size() <= KEYS)) {
            commit(driver.poll());
        }

        for (int step = 0; step < STEPS; step++) {
            act("s" + step, TABLES.get(random.nextInt(TABLES.size())));
            commit(driver.poll());
        }

        signal("", "resume", "");
        // A signal's snapshot ends after those before it, and after the passes of changed filters.
        ask("last", "a", ", 'keys': []");
        long deadline = System.nanoTime() + 30_000_000_000L;
        while (!unfinished.isEmpty()) {
            assertThat(System.nanoTime()).as("the wait for %s", unfinished).isLessThan(deadline);
            commit(driver.poll());
        }
        for (String table : TABLES) {
            assertThat(mirror.get(table).entrySet().stream().map(row -> row.getKey() + " " + row.getValue()))
                    .as("%s where %s", table, filters.get(table))
                    .containsExactlyElementsOf(app.query(
                            database,
                            "SELECT k || ' ' || v FROM %s WHERE %s ORDER BY k".formatted(table, filters.get(table))));
        }
    }

    private void act(String id, String table) {
        Map<Long, Long> rows = mirror.get(table);
        long key = random.nextInt(KEYS);
        switch (random.nextInt(16)) {
            case 0 -> {
                rows.clear();
                ask(id, table, random.nextInt(4) == 0 ? ", 'type': 'blocking'" : "");
            }
            case 1 -> {
                rows.keySet().removeIf(k -> k >= key);
                ask(
                        id,
                        table,
                        ", 'additional-conditions': [{'data-collection': '.*', 'filter': 'k >= %d'}]".formatted(key));
            }
            case 2 -> {
                Stream.of(key, key + KEYS).forEach(k -> rows.put(k, -1L));
                ask(id, table, ", 'keys': [{'k': %d}, {'k': %d}]".formatted(key, key + KEYS));
            }
            case 3 -> signal(id, "pause", "");
            case 4, 5 -> signal(id, "resume", "");
            case 6 -> kill();
            case 7 ->
                execute(
                        random.nextBoolean()
                                ? "VACUUM"
                                : "UPDATE b SET rowid = -rowid - %d".formatted(1 + key * KEYS * 9));
            case 8 -> execute("DELETE FROM %s WHERE k BETWEEN %d AND %2$d + 6".formatted(table, key));
            case 9 ->
                execute("UPDATE OR REPLACE %s SET k = %d WHERE k = %d".formatted(table, random.nextInt(KEYS), key));
            case 10 -> execute("REPLACE INTO %s VALUES (%d, %d)".formatted(table, key, random.nextInt(KEYS)));
            case 11 -> execute("UPDATE %s SET v = (v + %d) %% %d WHERE k %% 5 = %2$d %% 5".formatted(table, key, KEYS));
            case 12, 13 -> {
                filters.put(table, (random.nextBoolean() ? "v < %d" : "(k + v + %d) %% 3 > 0").formatted(key));
                driver.with("row.filter.%s=%s".formatted(table, filters.get(table)));
                kill();
            }
            default -> driver.store(commit(driver.poll()));
        }
    }

    private void ask(String id, String table, String more) {
        unfinished.add(id);
        signal(id, "execute", "'data-collections': ['" + table + "']" + more);
    }

    /** Under exactly-once the last batch is aborted. Otherwise it arrives, and its offsets may not. */
    private void kill() {
        List<SourceRecord> last = driver.poll();
        if (!exactlyOnce) {
            last.forEach(this::apply);
            driver.store(last.subList(0, random.nextInt(last.size() + 1)));
        }
        if (random.nextBoolean()) {
            driver.stop();
        } else if (driver.agent == null) {
            driver.close();
        } else {
            driver.agent.start();
        }
        driver.start();
    }

    private List<SourceRecord> commit(List<SourceRecord> records) {
        records.forEach(this::apply);
        return exactlyOnce ? driver.store(records) : records;
    }

    private void apply(SourceRecord record) {
        Struct value = Records.value(record);
        if (exactlyOnce) {
            List<Object> identity = new ArrayList<>(List.of(record.topic(), Records.show(record.key())));
            identity.add(
                    isNote(record)
                            ? value.get("type") + " " + value.get("additional_data")
                            : Map.copyOf(record.sourceOffset()));
            boolean mayRepeat = isNote(record) && value.getString("type").matches("PAUSED|RESUMED");
            assertThat(committed.add(identity) || mayRepeat)
                    .as("%s is new", identity)
                    .isTrue();
        }
        if (isNote(record)) {
            if (value.get("type").equals("COMPLETED")) {
                unfinished.remove(value.getString("id"));
            }
        } else if (value != null) {
            Struct after = value.getStruct("after");
            mirror.get(record.topic().substring("app.".length()))
                    .compute(
                            ((Struct) record.key()).getInt64("k"),
                            (k, old) -> after == null ? null : after.getInt64("v"));
        }
    }
}
