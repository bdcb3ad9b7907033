package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.agent.TestAgent;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The row filters of an agent's operator. */
class ImposedFiltersTest extends HidingFixture {
    @AutoClose
    private TestAgent agent;

    private void serve(String... hidden) {
        app.create(database, """
                CREATE TABLE z (id); CREATE TABLE t (id INTEGER PRIMARY KEY, owner TEXT, n INTEGER, doc TEXT);
                INSERT INTO t VALUES (1, 'us', 5, '{"a": 1}'), (2, 'them', 'SECRET', 'no JSON'), (3, 'us', 6, '{}')""");
        agent = TestAgent.of(directory.resolve("agent"), database);
        agent.hidden = TaskDriver.parse(hidden);
        driver.with("database.url=" + agent.start().url(), "database.token=" + TestAgent.TOKEN);
    }

    @Test
    void rowsOutsideReachNeitherTheTypesNorTheConsumersFilter() {
        serve("row.filter.t=owner = 'us'", "column.exclude.list=t.owner");

        driver.with("row.filter.t=doc ->> 'a' = 1").start();

        assertThat(next(1)).containsExactly("app.t {id=1} r {id=1, n=5, doc='{\"a\": 1}'}");
        assertThatThrownBy(() -> migrate("ALTER TABLE t RENAME owner TO holder"))
                .hasMessageContaining("The agent's log says why")
                .hasMessageNotContaining("owner");
    }

    @Test
    void aConsumerCannotTestAMaskedColumn() {
        serve("column.mask.with.3.chars=t.owner");

        driver.with("row.filter.t=owner LIKE 'u%'").start();

        assertThatThrownBy(() -> next(1)).hasMessageContaining("no such column: owner");
    }

    @Test
    void aCustomKeyShowsNothingOfRowsThatANewFilterLeavesOut() {
        serve();
        driver.with("message.key.columns=t:doc").start();
        next(3);
        driver.stop();
        agent.close();
        execute("UPDATE t SET doc = 'SECRET' WHERE id = 2");
        agent.hidden = Map.of("row.filter.t", "owner = 'us'");

        driver.with("database.url=" + agent.start().url()).start();

        assertThatThrownBy(() -> next(1)).hasMessageContaining("would show rows from outside");
    }
}
