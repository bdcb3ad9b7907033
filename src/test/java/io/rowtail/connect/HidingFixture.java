package io.rowtail.connect;

import java.util.Map;
import java.util.TreeMap;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import org.apache.kafka.connect.source.SourceRecord;

/** Runs migrations, in whose scripts {@code |} ends a commit. A row of the table {@code z} marks their end. */
abstract class HidingFixture extends ConnectorFixture {
    /** All records up to the end of the script, as text. */
    String migrate(String script) {
        commitEach(script);
        execute("INSERT INTO z VALUES (1)");
        return untilMarker();
    }

    void commitEach(String script) {
        for (String commit : script.split(" \\| ", -1)) {
            execute(commit.equals("VACUUM") ? commit : "BEGIN; " + commit + "; COMMIT");
        }
    }

    /** Starts with more settings, and returns all records up to the end of any snapshot. */
    String restart(String... settings) {
        driver.with(settings).start();
        driver.pollUntil(() -> (boolean) driver.metric("snapshot", "SnapshotCompleted"));
        return text(driver.store(driver.take(driver.unread().size()))) + migrate("SELECT 1");
    }

    String untilMarker() {
        return text(driver.store(driver.takeThrough(next -> next.topic().equals("app.z"))));
    }

    /** What JMX says is withheld, with the settings that would allow it. */
    Map<String, String> withheld() {
        Map<String, String> columns = new TreeMap<>();
        for (Object row : ((TabularData) driver.metric("streaming", "WithheldColumns")).values()) {
            CompositeData entry = (CompositeData) row;
            columns.put((String) entry.get("key"), (String) entry.get("value"));
        }
        return columns;
    }

    private static String text(Iterable<SourceRecord> records) {
        StringBuilder text = new StringBuilder();
        for (SourceRecord record : records) {
            text.append(record.topic()).append(Records.show(record.key())).append(Records.show(record.value()));
        }
        return text.toString();
    }
}
