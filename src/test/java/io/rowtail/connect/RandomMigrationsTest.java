package io.rowtail.connect;

import static io.rowtail.connect.RandomMigrations.SECRET;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.threephase.ThreePhase;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the migrations, no hidden value is sent or logged, every other value arrives, and nothing stops. */
class RandomMigrationsTest extends ConnectorFixture {
    private static final int MIGRATIONS = 4;
    private static final List<String> SETTINGS = List.of(
            "column.exclude.list=users.ssn table.exclude.list=tokens",
            "column.mask.with.3.chars=users.ssn table.exclude.list=tokens delta.columns=.*",
            "column.mask.hash.v2.SHA-256.with.salt.x=users.ssn table.include.list=users,tags",
            "column.include.list=users.(id|nick),tags.(id|nick|ssn) table.exclude.list=tokens");

    private final List<String> history = new ArrayList<>();
    /** A restart decodes these again. */
    private final List<SourceRecord> unstored = new ArrayList<>();

    private final StringBuilder sent = new StringBuilder();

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
                    restart();
                }
                default -> {
                    int restartAt = manner == 2 ? random.nextInt(statements.size()) : -1;
                    for (int at = 0; at < statements.size(); at++) {
                        run(statements.get(at));
                        unstored.addAll(inspect(driver.poll()));
                        if (at == restartAt) {
                            restart();
                        }
                    }
                }
            }
            register(migrations, threePhase);
            if (manner == 3) {
                driver.with("snapshot.request.id=" + i);
                restart();
            }
        }
        insertAndAwait(migrations);
        assertThat(log()).doesNotContain(SECRET);
    }

    private void register(RandomMigrations migrations, boolean threePhase) {
        if (threePhase) {
            migrations.tableNames().forEach(table -> ThreePhase.setup(database, table));
        }
    }

    private void insertAndAwait(RandomMigrations migrations) {
        List<String> expected = new ArrayList<>();
        run("BEGIN; " + migrations.inserts(expected) + "; COMMIT");
        driver.store(unstored).clear();
        try {
            driver.pollUntil(() -> {
                List<SourceRecord> unread = driver.unread();
                driver.store(inspect(driver.take(unread.size())));
                return expected.stream().allMatch(value -> sent.indexOf(value) >= 0);
            });
        } catch (RuntimeException | AssertionError e) {
            expected.removeIf(value -> sent.indexOf(value) >= 0);
            throw new AssertionError("Waiting for %s after%n%s".formatted(expected, String.join(";\n", history)), e);
        }
    }

    private List<SourceRecord> inspect(List<SourceRecord> records) {
        for (SourceRecord record : records) {
            String text = Records.show(record.key()) + Records.show(record.value()) + record.headers();
            assertThat(text).as(() -> String.join(";\n", history)).doesNotContain(SECRET);
            sent.append(text);
        }
        return records;
    }

    private void restart() {
        history.add("-- restart");
        unstored.clear();
        driver.start();
    }

    private void run(String sql) {
        history.add(sql);
        execute(sql);
    }
}
