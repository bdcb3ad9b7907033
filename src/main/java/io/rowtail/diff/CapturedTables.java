package io.rowtail.diff;

import io.rowtail.RowtailException;
import io.rowtail.format.Image;
import io.rowtail.format.TreeWalk;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Catalog.Entry;
import io.rowtail.schema.Layout;
import io.rowtail.schema.LayoutCache;
import io.rowtail.schema.Table;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Which of a database's tables a {@link Differ} compares, from version to version. Not thread-safe. */
final class CapturedTables {
    private static final System.Logger LOG = System.getLogger(CapturedTables.class.getName());

    private final Predicate<Table> filter;
    private final Set<String> loggedDoubts = new HashSet<>();

    private Catalog catalog;
    private List<Entry> tables = List.of();
    private Map<Integer, Entry> byRoot = Map.of();
    /** Whether each of the catalog's tables is selected, so that a migration matches only new ones against patterns. */
    private IdentityHashMap<Layout, Boolean> selected = new IdentityHashMap<>();

    CapturedTables(Predicate<Table> filter, LayoutCache layouts) {
        this.filter = filter;
        catalog = Catalog.empty(layouts);
    }

    Catalog catalog() {
        return catalog;
    }

    List<Entry> list() {
        return tables;
    }

    Map<Integer, Entry> byRoot() {
        return byRoot;
    }

    /** Moves to a version whose schema may differ. The former list and map stay as they are. */
    void read(Image image) {
        catalog = catalog.next(image);
        @Nullable Entry[] chosen = new Entry[catalog.tables().size()];
        IdentityHashMap<Layout, Boolean> known = selected;
        selected = new IdentityHashMap<>(chosen.length);
        for (Entry table : catalog.tables()) {
            Boolean answer = known.get(table.layout());
            boolean isSelected = answer != null ? answer : select(table, image);
            selected.put(table.layout(), isSelected);
            if (isSelected) {
                // A tree is read in one way only, so a content table, whose name sorts later, displaces its owner.
                chosen[table.ordinal()] = table;
            }
        }
        tables = Arrays.stream(chosen).filter(Objects::nonNull).toList();
        byRoot = new HashMap<>(2 * tables.size());
        for (Entry table : tables) {
            if (byRoot.put(table.rootPage(), table) != null) {
                throw TreeWalk.usedTwice(image, table.rootPage());
            }
        }
        for (String doubt : catalog.doubts(this::isCaptured)) {
            if (loggedDoubts.add(doubt)) {
                LOG.log(System.Logger.Level.WARNING, () -> image.pages().name() + ": " + doubt);
            }
        }
    }

    private boolean select(Entry table, Image image) {
        boolean isSelected = filter.test(table.table());
        if (isSelected) {
            table.layout().problem().ifPresent(problem -> {
                throw new RowtailException(image.pages().name() + ": " + problem);
            });
        }
        return isSelected;
    }

    private boolean isCaptured(String name) {
        return catalog.find(name)
                .filter(table -> table.equals(byRoot.get(table.rootPage())))
                .isPresent();
    }
}
