package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.agent.TestAgent;
import io.rowtail.agent.TestLink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What crosses the network between an agent and a connector, and what follows when nothing does. */
class AgentLinkTest extends ConnectorFixture {
    private static final String TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)";

    @AutoClose
    private TestAgent agent;

    @AutoClose
    private TestLink link;

    @ParameterizedTest
    @ValueSource(strings = {"exclude", "include"})
    void nothingOfWhatTheConnectorHidesLeavesTheAgent(String lists) throws IOException {
        connect("""
                CREATE TABLE users (id INTEGER PRIMARY KEY, email DEFAULT 'secret0', secret1 SECRET2 DEFAULT 'secret3',
                    CHECK (secret1 <> 'secret4'));
                CREATE INDEX secret5 ON users (secret1);
                CREATE TABLE secret6 (secret7);
                CREATE VIEW secret8 AS SELECT * FROM secret6;
                CREATE VIRTUAL TABLE secret9 USING fts5(secret10);
                INSERT INTO users(email, secret1) VALUES ('secret11@example.com', 'secret12');
                INSERT INTO secret6 VALUES ('secret13')""");
        driver.with("include.schema.changes=true", "provide.transaction.metadata=true")
                .with("column.mask.with.3.chars=users.email", "copy.allow.list=users.shown");
        if (lists.equals("exclude")) {
            driver.with("table.exclude.list=sec.*", "column.exclude.list=users.sec.*");
        } else {
            driver.with("table.include.list=users", "column.include.list=users.(id|email|shown)");
        }
        assertThat(driver.with("delta.columns=users.emial").validate().configValues())
                .flatMap(value -> value.errorMessages())
                .singleElement()
                .asString()
                .startsWith("There is no column 'users.emial'");
        driver.with("delta.columns=")
                .start()
                .takeThrough(record -> record.topic().equals("app.users"));

        execute("""
                ALTER TABLE users RENAME secret1 TO moved; ALTER TABLE users ADD secret14; ALTER TABLE secret6 ADD secret15;
                INSERT INTO secret6 VALUES ('secret16', 1); ALTER TABLE users ADD shown;
                INSERT INTO users(moved, shown) VALUES ('secret17', 'the end')""");
        driver.takeThrough(record -> Records.show(record.value()).contains("the end"));

        // The name of a withheld column is reported, so that the connector's user can allow it.
        assertThat(link.fromAgent().replace("users.moved", ""))
                .contains("\"problems\"", "\"email\"", "\"shown\"", "***", "the end")
                .doesNotContainPattern(Pattern.compile("secret|moved", Pattern.CASE_INSENSITIVE));
    }

    @Test
    void aTaskThatComesBackAfterACutCannotTakeTheSubscriptionFromItsSuccessor() throws IOException {
        connect(TABLE);
        driver.start();
        next(1);
        link.cut();
        driver.pollUntil(() -> log().contains("Cannot reach the agent"));
        try (TaskDriver successor = new TaskDriver()) {
            successor.offsets.putAll(driver.offsets);
            successor
                    .with(
                            "include.schema.changes=false",
                            "database.url=" + agent.url(),
                            "database.token=" + TestAgent.TOKEN)
                    .start();
            execute("INSERT INTO t VALUES (2)");
            assertThat(Records.summaries(successor.take(1))).containsExactly("app.t {id=2} c {id=2}");

            link.mend();

            assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("Another consumer has taken");
            execute("INSERT INTO t VALUES (3)");
            assertThat(Records.summaries(successor.take(1))).containsExactly("app.t {id=3} c {id=3}");
        }
    }

    @Test
    void aRunningTaskWaitsForADatabaseThatIsGoneWhenTheAgentRestarts() throws IOException {
        connect(TABLE);
        driver.start();
        next(1);
        agent.close();
        for (String ending : List.of("", "-wal", "-shm")) {
            Files.deleteIfExists(Path.of(database + ending));
        }

        agent.start();
        driver.pollUntil(() -> log().contains("Waiting for app.db: The database app.db is gone"));
        Path anew = app.create(directory.resolve("new.db"), TABLE.replace("(1)", "(2)"));
        app.execute(anew, "VACUUM INTO '%s'".formatted(database));

        assertThat(next(3)).containsExactly("app.t {id=1} d {id=1}", "app.t {id=1} tombstone", "app.t {id=2} c {id=2}");
    }

    private void connect(String script) throws IOException {
        app.create(database, script);
        agent = TestAgent.of(directory.resolve("agent"), database).start();
        link = new TestLink(agent);
        driver.with("database.url=" + link.url(), "database.token=" + TestAgent.TOKEN);
    }
}
