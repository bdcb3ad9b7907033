package io.rowtail.connect;

import static io.rowtail.connect.IncrementalSnapshotTest.isNote;
import static io.rowtail.connect.IncrementalSnapshotTest.note;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each signal does, and that it does it once. */
class SignalsIT extends SignalFixture {
    private static final String TABLE =
            "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, pin); INSERT INTO t VALUES (1, 'a', 7), (2, 'b', 8);";
    private static final String ALL = "'data-collections': ['main.t']";

    @BeforeEach
    void onlyStream() {
        driver.with("snapshot.mode=no_data", "column.exclude.list=t.pin");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void filtersRepairsAndTakesEffectOnce(boolean throughAgent) {
        driver.throughAgent(throughAgent ? directory.resolve("agent") : null);
        follow(TABLE);

        signal("some", "execute", ALL + where("id <> 1"));
        assertThat(through("COMPLETED"))
                .contains("app.t {id=2} r {id=2, v='b'}")
                .hasSize(5);

        signal("hidden", "execute", ALL + where("pin = 7"));
        assertThat(through("COMPLETED"))
                .containsExactly("STARTED", "IN_PROGRESS t", "TABLE_SCAN_COMPLETED t 0 SQL_EXCEPTION", "COMPLETED");

        signal("no key", "execute", ALL + ", 'keys': [{'v': 'z'}]");
        assertThat(through("COMPLETED"))
                .contains("TABLE_SCAN_COMPLETED t 0 SKIPPED")
                .hasSize(4);

        driver.start();
        signal("repair", "execute", ALL + ", 'keys': [{'id': 'x'}, {'id': 9}, {'id': null}, {'id': '1'}, {'id': 0}]");
        assertThat(through("COMPLETED"))
                .containsExactly(
                        "STARTED",
                        "IN_PROGRESS t",
                        "app.t {id=1} r {id=1, v='a'}",
                        "app.t {id=9} d {id=9, v=null}",
                        "app.t {id=9} tombstone",
                        "app.t {id=0} d {id=0, v=null}",
                        "app.t {id=0} tombstone",
                        "TABLE_SCAN_COMPLETED t 5 SUCCEEDED",
                        "COMPLETED");
    }

    @Test
    void skipsWhatIsMalformedOrForOthers() {
        follow(TABLE);
        List<String> malformed = List.of(
                "",
                "null",
                "[]",
                "{'type': 'log'}",
                "{'type': 'execute-snapshot'}",
                "{'type': 'execute-snapshot', 'data': {'data-collections': ['(']}}",
                "{'type': 'execute-snapshot', 'data': {'data-collections': [null]}}",
                "{'type': 'execute-snapshot', 'data': {" + ALL + ", 'additional-condition': 'id = 1'}}",
                "{'type': 'execute-snapshot', 'data': {" + ALL + where("(SELECT 1)") + "}}",
                "{'type': 'execute-snapshot', 'data': {" + ALL + where("id = 2") + ", 'keys': [{'id': 1}]}}",
                "{'type': 'execute-snapshot', 'data': {" + ALL + ", 'keys': [{'id': {'x': 'PRIVATE'}}]}}");
        malformed.forEach(text -> send("app", text.replace('\'', '"')));
        send("app", null);
        send("other", "{\"type\": \"execute-snapshot\", \"data\": {\"data-collections\": [\"t\"]}}");
        signal("typo", "execute", "'data-collections': ['tt']");

        assertThat(through("ABORTED")).containsExactly("ABORTED");
        assertThat(log().lines().filter(line -> line.contains("Skipping the signal at")))
                .hasSameSizeAs(malformed);
        assertThat(log()).contains("match no table").doesNotContain("PRIVATE");
    }

    @Test
    void staysPausedThroughARestartAndStopsOneTable() {
        follow(TABLE + """
                CREATE TABLE big (id INTEGER PRIMARY KEY);
                WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 99999) INSERT INTO big SELECT i FROM n""", "incremental.snapshot.chunk.size=1");
        signal("both", "execute", "'data-collections': ['big', 't']");
        signal("", "pause", "");
        through("PAUSED");

        driver.start();
        execute("INSERT INTO t VALUES (3, 'c', 9)");
        assertThat(next(1)).containsExactly("app.t {id=3} c {id=3, v='c'}");
        signal("", "stop", "'data-collections': ['big']");
        assertThat(through("ABORTED")).hasSize(1);

        signal("", "resume", "");
        assertThat(through("COMPLETED"))
                .startsWith("RESUMED")
                .endsWith("app.t {id=3} r {id=3, v='c'}", "TABLE_SCAN_COMPLETED t 3 SUCCEEDED", "COMPLETED");
    }

    @Test
    void aFleetTakesEachSignalOnceWhateverItsTasks() {
        Stream.of("a.db", "b.db", "d.db").forEach(name -> app.create(directory.resolve(name), TABLE));
        signal("early", "execute", ALL + ", 'databases': ['a.db', 'eu/d.*']");
        driver.with("database.glob=" + directory + "/*.db", "database.namespace=eu", "tasks.max=2")
                .start();
        assertThat(completed(2)).containsExactlyInAnyOrder("early eu/a.db", "early eu/d.db");

        signal("all", "execute", ALL);
        assertThat(completed(3)).containsExactlyInAnyOrder("all eu/a.db", "all eu/b.db", "all eu/d.db");

        app.create(directory.resolve("e.db"), TABLE);
        signal("new", "execute", ALL + ", 'databases': ['a.db']");
        assertThat(completed(1)).containsExactly("new eu/a.db");
        driver.pollUntil(() -> log().contains("e.db"));
        signal("later", "execute", ALL + ", 'databases': ['b.db']");
        assertThat(completed(1)).containsExactly("later eu/b.db");

        driver.with("tasks.max=1").start();
        signal("last", "execute", ALL);
        assertThat(completed(4)).allMatch(text -> text.startsWith("last "));
    }

    private static String where(String filter) {
        return ", 'additional-conditions': [{'data-collection': 'main.t', 'filter': '%s'}]".formatted(filter);
    }

    private List<String> through(String type) {
        return take(type).stream()
                .map(record -> isNote(record)
                        ? note(record)
                        : Records.summaries(List.of(record)).get(0))
                .toList();
    }

    /** The next snapshots that end, each as its id and its database. */
    private List<String> completed(int count) {
        List<String> ended = new ArrayList<>();
        while (ended.size() < count) {
            List<SourceRecord> records = take("COMPLETED");
            var value = Records.value(records.get(records.size() - 1));
            ended.add(value.get("id") + " " + value.getMap("additional_data").get("database"));
        }
        return ended;
    }

    private List<SourceRecord> take(String type) {
        return driver.store(
                driver.takeThrough(record -> isNote(record) && note(record).equals(type)));
    }
}
