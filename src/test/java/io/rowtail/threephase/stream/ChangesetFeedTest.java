package io.rowtail.threephase.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.capture.Event;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.diff.RowChange;
import io.rowtail.threephase.Replication;
import io.rowtail.threephase.table.Pace;
import io.rowtail.threephase.table.SourceDatabase;
import io.rowtail.threephase.table.SqlSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChangesetFeedTest extends Replication {
    @Test
    void aTableThatIsMadeAnewWithTheSameDefinitionIsSnapshottedAgain() {
        put(1, "a");
        StreamOptions options = new StreamOptions()
                .filtered(ChangeFilter.of(table -> true, change -> change instanceof RowChange), table -> false)
                .from(new StreamOptions.Start(true, null, StreamOptions.Afresh.NEVER), () -> {});
        try (SqlSession session = new SqlSession(source, Duration.ZERO)) {
            SourceDatabase database = new SourceDatabase(session, Pace.POLITE);
            ChangesetFeed feed = new ChangesetFeed(database, "r", options);
            assertThat(drain(database, feed, options.filter())).hasSize(1);
            String definition = application
                    .run("SELECT sql FROM sqlite_schema WHERE name = 'docs'")
                    .get(0);
            application.execute("DROP TABLE docs; " + definition + "; INSERT INTO docs VALUES (2, 'b', 2, 0)");
            assertThat(drain(database, feed, options.filter())).hasSize(1);
        }
    }

    private static List<Event> drain(SourceDatabase database, ChangesetFeed feed, ChangeFilter filter) {
        List<Event> events = new ArrayList<>();
        for (var outcome = feed.next(); outcome != ChangesetFeed.NotReady.IDLE; outcome = feed.next()) {
            if (outcome instanceof ChangesetFeed.Ready ready) {
                TransactionReader reader = new TransactionReader(
                        database,
                        filter,
                        new PhasedHiding(database, "r", filter.selection(), feed),
                        ready,
                        feed::checkCursor,
                        null);
                while (!reader.isDone()) {
                    events.addAll(reader.read(100));
                }
                feed.complete(true);
            }
        }
        return events;
    }
}
