package io.rowtail.threephase;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.diff.RowChange;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FeedTest extends Replication {
    @Test
    void aTableThatIsMadeAnewWithTheSameDefinitionIsSnapshottedAgain() {
        put(1, "a");
        try (Feed feed = Feed.open(source, new FeedOptions("r", table -> true, true, update -> false), null, false)) {
            assertThat(drain(feed)).hasSize(1);
            String definition = application
                    .run("SELECT sql FROM sqlite_schema WHERE name = 'docs'")
                    .get(0);
            application.execute("DROP TABLE docs; " + definition + "; INSERT INTO docs VALUES (2, 'b', 2, 0)");
            assertThat(drain(feed)).hasSize(1);
        }
    }

    private static List<Parcel.Item> drain(Feed feed) {
        List<Parcel.Item> items = new ArrayList<>();
        do {
            Parcel parcel = feed.next();
            if (parcel != null) {
                while (!parcel.done()) {
                    items.addAll(parcel.read());
                }
                feed.complete(true);
            }
        } while (!feed.isIdle());
        items.removeIf(item -> !(item.change() instanceof RowChange));
        return items;
    }
}
