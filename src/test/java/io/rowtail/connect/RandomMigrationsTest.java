package io.rowtail.connect;

import static io.rowtail.connect.RandomMigrations.LATER;
import static io.rowtail.connect.RandomMigrations.SECRET;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.threephase.ThreePhase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever the migrations, every value that is sent came from an approved name, and nothing stops. Any other value that
 * is no secret is reported as withheld, and arrives once the advised setting is given.
 */
class RandomMigrationsTest extends HidingFixture {
    private static final int MIGRATIONS = 4;
    private static final List<String> SETTINGS = List.of(
            "column.exclude.list=users.ssn table.exclude.list=tokens",
            "column.mask.with.3.chars=users.ssn table.exclude.list=tokens delta.columns=.*",
            "column.mask.hash.v2.SHA-256.with.salt.x=users.ssn table.include.list=users,tags,z",
            "column.include.list=users.(id|nick),tags.(id|nick|ssn),z.(id|n) table.exclude.list=tokens");

    private final List<String> history = new ArrayList<>();
    /** A restart decodes these again. */
    private final List<SourceRecord> unstored = new ArrayList<>();

    private final StringBuilder sent = new StringBuilder();
    private boolean isAllowed;

    /** Run more with -Dseeds=N. */
    static IntStream seeds() {
        return IntStream.range(Integer.getInteger("firstSeed", 0), Integer.getInteger("seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void hiddenStaysHidden(int seed) {
        Random random = new Random(seed * 7919L);
        boolean threePhase = seed % 3 == 2;
        String settings = SETTINGS.get(seed % SETTINGS.size());
        RandomMigrations migrations = new RandomMigrations(random, threePhase, settings.contains("include"));
        driver.with("include.schema.changes=true", "capture.mode=" + (threePhase ? "three-phase" : "wal"));
        history.add(migrations.setup());
        app.create(database, "PRAGMA synchronous = OFF; PRAGMA busy_timeout = 20000; " + history.get(0));
        register(migrations, threePhase);
        driver.with("database.path=" + database).with(settings.split(" ")).start();
        for (int i = 0; i < MIGRATIONS; i++) {
            insertAndAwait(migrations);
            List<String> statements = migrations.next();
            int manner = random.nextInt(6);
            history.add("-- manner " + manner);
            switch (manner) {
                case 0 -> run("BEGIN; " + String.join("; ", statements) + "; COMMIT");
                case 1 -> {
                    driver.close();
                    statements.forEach(this::run);
                    run("PRAGMA wal_checkpoint(TRUNCATE)");
                    startAgain();
                }
                default -> {
                    int restartAt = manner == 2 ? random.nextInt(statements.size()) : -1;
                    for (int at = 0; at < statements.size(); at++) {
                        run(statements.get(at));
                        unstored.addAll(inspect(driver.poll()));
                        if (at == restartAt) {
                            startAgain();
                        }
                    }
                }
            }
            register(migrations, threePhase);
            if (manner == 3) {
                driver.with("snapshot.request.id=" + i);
                startAgain();
            }
        }
        Map<String, String> latest = insertAndAwait(migrations);
        isAllowed = true;
        driver.with(withheld().entrySet().stream()
                .filter(column -> latest.containsKey(column.getKey()))
                .map(column -> column.getValue().replace("copy.allow.list=", ""))
                .collect(joining(",", "copy.allow.list=", "")));
        startAgain();
        await(latest);
        assertThat(log()).doesNotContain(SECRET);
    }

    private void register(RandomMigrations migrations, boolean threePhase) {
        if (threePhase) {
            migrations.tableNames().forEach(table -> ThreePhase.setup(database, table));
        }
    }

    private Map<String, String> insertAndAwait(RandomMigrations migrations) {
        Map<String, String> expected = new HashMap<>();
        run("BEGIN; " + migrations.inserts(expected) + "; COMMIT");
        driver.store(unstored).clear();
        await(expected);
        return expected;
    }

    private void await(Map<String, String> expected) {
        Predicate<Map.Entry<String, String>> isSettled = column -> sent.indexOf(column.getValue() + "'") >= 0
                || (!isAllowed && withheld().containsKey(column.getKey()));
        try {
            driver.pollUntil(() -> {
                List<SourceRecord> unread = driver.unread();
                driver.store(inspect(driver.take(unread.size())));
                return expected.entrySet().stream().allMatch(isSettled);
            });
        } catch (RuntimeException | AssertionError e) {
            expected.entrySet().removeIf(isSettled);
            throw new AssertionError("Waiting for %s after%n%s".formatted(expected, String.join(";\n", history)), e);
        }
    }

    private List<SourceRecord> inspect(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            String text = Records.show(record.key()) + Records.show(record.value()) + record.headers();
            assertThat(text).as(() -> String.join(";\n", history)).doesNotContain(SECRET, isAllowed ? SECRET : LATER);
            sent.append(text);
        }
        return records;
    }

    private void startAgain() {
        history.add("-- restart");
        unstored.clear();
        driver.start();
    }

    private void run(String sql) {
        history.add(sql);
        execute(sql);
    }
}
