package io.rowtail.cli.command;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.rowtail.cli.output.Subcommand;
import io.rowtail.selection.WithheldNote;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "status", description = "List a database's stores, and how far each has delivered.")
public final class StatusCommand extends Subcommand {
    @Mixin
    StoreSearch search = new StoreSearch();

    @Option(names = "--json", description = "Print one JSON object per store.")
    boolean json;

    @Override
    public Integer call() {

        List<ListedStore> stores = search.find();
        if (json) {
            stores.forEach(store -> out().println(json(store)));
        } else if (stores.isEmpty()) {
            print("No store was found. Give --state for those that are not beside the database.");
        } else {
            ListedStore.table(stores).forEach(this::print);
            for (ListedStore store : stores) {
                withheld(store)
                        .forEach((column, line) ->
                                print("%s withholds %s from %s. If that is safe to send, allow it with %s"
                                        .formatted(store.name(), column, store.owner(), line)));
            }
        }
        return search.hadProblem ? 1 : 0;
    }

    private static Map<String, String> withheld(ListedStore listed) {
        return WithheldNote.in(listed.store().labels()).columns();
    }

    private static String json(ListedStore listed) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("name", listed.name())
                .put("path", listed.store().directory().toString())
                .put("in_use", listed.store().inUse())
                .put("bytes", listed.store().bytes())
                .put("lag_ms", listed.lagMillis())
                .put(
                        "delivered_until",
                        listed.deliveredUntil().map(Instant::toString).orElse(null))
                .put("account", listed.store().account())
                .put("owner", listed.owner())
                .putPOJO("withheld", withheld(listed))
                .toString();
    }
}
