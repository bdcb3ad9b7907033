package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The ways in which migration tools rebuild a table, first harmlessly and then renaming its hidden column. */
class MigrationToolsTest extends HidingFixture {
    /** Each script takes the new columns, the names to insert into, and the names to select. */
    private enum Tool {
        RAILS("""
                CREATE TEMP TABLE ausers AS SELECT * FROM users; DROP TABLE users; CREATE TABLE "users" (%s); \
                INSERT INTO users (%s) SELECT %s FROM ausers; DROP TABLE ausers"""),
        DJANGO("""
                CREATE TABLE new__users (%s); INSERT INTO new__users (%s) SELECT %s FROM users; DROP TABLE users; \
                ALTER TABLE new__users RENAME TO users"""),
        ALEMBIC("""
                CREATE TABLE _alembic_tmp_users (%s) | INSERT INTO _alembic_tmp_users (%s) SELECT %s FROM users; \
                DROP TABLE users; ALTER TABLE _alembic_tmp_users RENAME TO users"""),
        PRISMA("""
                CREATE TABLE new_users (%s) | INSERT INTO new_users (%s) SELECT %s FROM users | DROP TABLE users \
                | ALTER TABLE new_users RENAME TO users"""),
        LARAVEL("""
                CREATE TABLE __temp__users AS SELECT * FROM users | DROP TABLE users | CREATE TABLE users (%s) \
                | INSERT INTO users (%s) SELECT %s FROM __temp__users | DROP TABLE __temp__users"""),
        ROOM("""
                CREATE TABLE IF NOT EXISTS `_new_users` (%s); INSERT INTO `_new_users` (%s) SELECT %s FROM `users`; \
                DROP TABLE `users`; ALTER TABLE `_new_users` RENAME TO `users`; PRAGMA user_version = 2""");

        private final String script;

        Tool(String script) {
            this.script = script;
        }
    }

    static Stream<Arguments> cases() {
        return Stream.of(Tool.values())
                .flatMap(tool -> Stream.of(0, 1, 2, 3).map(bits -> Arguments.of(tool, bits % 2 == 0, bits < 2)));
    }

    @ParameterizedTest(name = "{0}, full: {1}, running: {2}")
    @MethodSource("cases")
    void aRebuildPassesAndItsRenamedSecretDoesNot(Tool tool, boolean isFull, boolean isRunning) {
        follow(
                "CREATE TABLE users (id INTEGER PRIMARY KEY, nick TEXT, ssn TEXT, plan TEXT); CREATE TABLE z (n);"
                        + (isFull ? "INSERT INTO users VALUES (1, 'ann', 'SECRET-1', 'free')" : ""),
                "column.exclude.list=users.ssn",
                "include.schema.changes=true");
        String harmless = tool.script.formatted(
                "id INTEGER PRIMARY KEY, nick TEXT NOT NULL, ssn TEXT, plan TEXT",
                "id, nick, ssn, plan",
                "id, nick, ssn, plan");
        String renaming = tool.script.formatted(
                "id INTEGER PRIMARY KEY, nick TEXT, plan TEXT, tax_id VARCHAR(11)",
                "id, nick, tax_id, plan",
                "id, nick, upper(ssn), plan");

        assertThat(run(harmless, isRunning)).doesNotContain("SECRET");
        assertThat(withheld()).isEmpty();
        assertThat(run(renaming, isRunning) + migrate("INSERT INTO users VALUES (2, 'bob', 'pro', 'SECRET-2')"))
                .contains("{id=2, nick='bob', plan='pro'}")
                .doesNotContain("SECRET");
        assertThat(withheld()).containsOnlyKeys("users.tax_id");
    }

    private String run(String script, boolean isRunning) {
        if (!isRunning) {
            driver.close();
            commitEach(script);
            execute("PRAGMA wal_checkpoint(TRUNCATE)");
            driver.start();
        }
        return migrate(isRunning ? script : "SELECT 1");
    }
}
