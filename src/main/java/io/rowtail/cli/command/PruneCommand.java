package io.rowtail.cli.command;

import io.rowtail.RowtailException;
import io.rowtail.cli.output.StandardStreams;
import io.rowtail.cli.output.Subcommand;
import io.rowtail.cli.output.Terminal;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.store.StoreRemoval;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "prune", description = "Remove stores of a database that are no longer needed.")
public final class PruneCommand extends Subcommand {
    @Mixin
    StoreSearch search = new StoreSearch();

    @Parameters(index = "1..*", paramLabel = "STORE", description = "Its name as status shows it, or its path.")
    List<String> names = new ArrayList<>();

    @Option(names = "--all", description = "Choose every store that is not in use.")
    boolean all;

    @Option(names = "--yes", description = "Remove them. Without this, they are only shown.")
    boolean yes;

    @Override
    public Integer call() {
        require(all ? names.isEmpty() : !names.isEmpty() || !yes, "Either name the stores to remove, or give --all.");
        List<ListedStore> chosen = choose(search.find());
        if (chosen.isEmpty()) {
            print("There is no store that could be removed.");
            return 0;
        }
        ListedStore.table(chosen).forEach(this::print);
        String size = Terminal.size(
                chosen.stream().mapToLong(listed -> listed.store().bytes()).sum());
        if (yes) {
            chosen.forEach(listed -> StoreRemoval.remove(listed.store()));
            print("Removed, which frees %s.".formatted(size));
        } else {
            print(("Nothing has been removed. %s to free %s. A reader that is only stopped cannot resume without its"
                            + " store.")
                    .formatted(
                            all || !names.isEmpty() ? "Add --yes" : "Name stores or give --all, and add --yes", size));
        }
        return 0;
    }

    private List<ListedStore> choose(List<ListedStore> stores) {
        if (names.isEmpty()) {
            List<ListedStore> chosen = new ArrayList<>();
            for (ListedStore listed : stores) {
                listed.obstacle()
                        .ifPresentOrElse(
                                reason -> StandardStreams.say(leftAlone(listed, reason)), () -> chosen.add(listed));
            }
            return chosen;
        }
        return names.stream().map(name -> named(name, stores)).distinct().toList();
    }

    private ListedStore named(String name, List<ListedStore> stores) {
        Path path = StateDirectory.realPath(Path.of(name));
        List<ListedStore> matches = stores.stream()
                .filter(listed ->
                        listed.name().equals(name) || listed.store().directory().equals(path))
                .toList();
        if (matches.size() != 1) {
            throw new RowtailException(
                    matches.isEmpty()
                            ? "%s has no store %s. See rowtail status, and give --state for one that is not beside the database."
                                    .formatted(search.database, name)
                            : "Several stores are named %s. Give the path that status --json shows.".formatted(name));
        }
        Optional<String> obstacle = matches.get(0).obstacle();
        if (obstacle.isPresent()) {
            throw new RowtailException(leftAlone(matches.get(0), obstacle.get()) + " Nothing has been removed.");
        }
        return matches.get(0);
    }

    private static String leftAlone(ListedStore listed, String reason) {
        return "The store %s is left alone: %s.".formatted(listed.name(), reason);
    }
}
