package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots in chunks, and their notifications. {@code snapshot.request.id} asks for them, which takes no broker. */
class IncrementalSnapshotTest extends ConnectorFixture {
    private static final String NUMBERS = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) ";
    private static final String TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY, v);";

    @BeforeEach
    void notifyOnTopic() {
        driver.with("notification.enabled.channels=sink", "notification.sink.topic.name=notes");
    }

    @Test
    void notifiesOfAnInitialSnapshotOnEachChannel() throws JMException {
        app.create(
                database, TABLE + "INSERT INTO t VALUES (1, 1), (2, 2); CREATE TABLE u (x); INSERT INTO u VALUES (1)");
        driver.with("database.path=" + database, "notification.enabled.channels=sink, log,JMX")
                .start();

        List<SourceRecord> records = throughCompletion();

        assertThat(records)
                .map(record -> isNote(record) ? note(record) : record.topic())
                .containsExactly(
                        "STARTED",
                        "IN_PROGRESS t",
                        "app.t",
                        "app.t",
                        "TABLE_SCAN_COMPLETED t 2 SUCCEEDED",
                        "IN_PROGRESS u",
                        "app.u",
                        "TABLE_SCAN_COMPLETED u 1 SUCCEEDED",
                        "COMPLETED");
        assertThat(records.get(0).valueSchema().name()).isEqualTo("io.debezium.connector.common.Notification");
        assertThat(log()).containsPattern("\\[Notification Service] .*\"COMPLETED\".*\"Initial Snapshot\"");
        assertThat((CompositeData[]) ManagementFactory.getPlatformMBeanServer()
                        .getAttribute(
                                new ObjectName("debezium.sqlite:type=management,context=notifications,server=app"),
                                "Notifications"))
                .extracting(each -> each.get("type"))
                .hasSize(6)
                .endsWith("COMPLETED");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "(k, n INTEGER PRIMARY KEY, pad)",
                "(k PRIMARY KEY, n, pad) WITHOUT ROWID",
                "(k COLLATE nocase, n, pad, PRIMARY KEY (k DESC, n)) WITHOUT ROWID",
                "(k, n, pad, PRIMARY KEY (k COLLATE rtrim, n DESC)) WITHOUT ROWID"
            })
    void sendsEachRowOnceInSqlitesOrder(String definition) {
        follow(
                "CREATE TABLE t " + definition + ";" + NUMBERS.formatted(300) + """
                INSERT INTO t SELECT CASE i % 6 WHEN 0 THEN i - 150 WHEN 1 THEN i - 149.5 WHEN 2 THEN char(65 + i % 58, i)
                    WHEN 3 THEN CAST(i AS BLOB) WHEN 4 THEN char(97 + i % 7) || printf('%*s', i, '')
                    ELSE char(65000 + i * 4) END, i, printf('%500s', '') FROM n""",
                "snapshot.mode=no_data",
                "message.key.columns=t:n",
                "column.exclude.list=t.k");
        request(13);

        assertThat(rows(throughCompletion(), "n"))
                .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, 300)
                        .mapToObj(i -> (Object) (long) i)
                        .toList());
    }

    @Test
    void aCommitPassesAndLaterChunksHaveItsVersion() {
        follow(
                TABLE + NUMBERS.formatted(600) + "INSERT INTO t SELECT i, hex(zeroblob(9000)) FROM n",
                "snapshot.mode=no_data");
        request(20);
        List<SourceRecord> records = new ArrayList<>(driver.take(3));
        execute("UPDATE t SET v = 'new' WHERE id = 600");
        records.addAll(throughCompletion());

        assertThat(records.stream().filter(record -> !isNote(record)))
                .filteredOn(record -> Records.after(record).get("id").equals(600L))
                .map(record -> Records.source(record).get("snapshot") + " "
                        + Records.after(record).get("v"))
                .containsExactly("false new", "incremental new");
        assertThat(records.stream().filter(IncrementalSnapshotTest::isNote))
                .map(IncrementalSnapshotTest::note)
                .containsExactly("STARTED", "IN_PROGRESS t", "TABLE_SCAN_COMPLETED t 600 SUCCEEDED", "COMPLETED");
    }

    @Test
    void resumesInsideAChunkAndRepeatsWhatWasNotStored() {
        follow(TABLE + NUMBERS.formatted(100) + "INSERT INTO t SELECT i, 0 FROM n", "snapshot.mode=no_data");
        request(10);
        driver.store(driver.take(2 + 25));
        List<String> unstored = Records.summaries(driver.take(20));
        driver.stop();
        execute("UPDATE t SET v = 1 WHERE id = 30");

        driver.with("incremental.snapshot.chunk.size=7").start();

        assertThat(next(20)).isEqualTo(unstored).startsWith("app.t {id=26} r {id=26, v=0}");
        assertThat(rows(throughCompletion(), "id")).hasSize(55).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"DELETE FROM t WHERE n <= 300; VACUUM", "UPDATE t SET rowid = -rowid", """
                BEGIN; CREATE TABLE u (k TEXT PRIMARY KEY, n, pad) WITHOUT ROWID; INSERT INTO u SELECT * FROM t;
                DROP TABLE t; ALTER TABLE u RENAME TO t; COMMIT"""})
    void missesNoRowThatMovesWithoutAChange(String move) {
        follow(
                "CREATE TABLE t (k TEXT PRIMARY KEY, n, pad);" + NUMBERS.formatted(600)
                        + "INSERT INTO t SELECT 'k' || (1000 - i), i, hex(zeroblob(9000)) FROM n",
                "snapshot.mode=no_data");
        request(50);
        List<SourceRecord> records = new ArrayList<>(driver.take(2 + 120));
        execute(move);
        records.addAll(throughCompletion());

        assertThat(rows(records, "n"))
                .containsAll(IntStream.rangeClosed(301, 600)
                        .mapToObj(i -> (Object) (long) i)
                        .toList());
    }

    @Test
    void freesTheJournalAlthoughItsLastNoticesMakeNoRecord() {
        driver.with("notification.enabled.channels=", "table.include.list=t", "journal.max.bytes=1600000");
        follow(TABLE + "INSERT INTO t VALUES (1, 1); CREATE TABLE other (x)", "snapshot.mode=no_data");
        request(10);
        List<SourceRecord> row = driver.take(1);

        execute("INSERT INTO other VALUES (randomblob(500000))");
        driver.pollUntil(() -> (long) driver.metric("streaming", "JournalBytes") > 500_000);

        driver.store(row);
        driver.pollUntil(() -> (long) driver.metric("streaming", "JournalBytes") < 100_000);
    }

    private void request(int chunkRows) {
        driver.with("snapshot.request.id=again", "incremental.snapshot.chunk.size=" + chunkRows)
                .start();
    }

    private List<SourceRecord> throughCompletion() {
        return driver.takeThrough(record -> isNote(record) && note(record).equals("COMPLETED"));
    }

    /** One column of the rows that were read. */
    private static List<Object> rows(List<SourceRecord> records, String column) {
        return records.stream()
                .filter(record -> !isNote(record) && record.value() != null)
                .filter(record -> Records.value(record).get("op").equals("r"))
                .map(record -> Records.after(record).get(column))
                .toList();
    }

    static boolean isNote(SourceRecord record) {
        return record.topic().equals("notes");
    }

    /** Its type, and what it says of a table. */
    static String note(SourceRecord record) {
        StringBuilder text = new StringBuilder(Records.value(record).getString("type"));
        for (String key :
                List.of("current_collection_in_progress", "scanned_collection", "total_rows_scanned", "status")) {
            Object value = Records.value(record).getMap("additional_data").get(key);
            text.append(value == null ? "" : " " + value);
        }
        return text.toString();
    }
}
