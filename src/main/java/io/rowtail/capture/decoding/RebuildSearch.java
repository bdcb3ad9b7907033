package io.rowtail.capture.decoding;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.rowtail.diff.Differ;
import io.rowtail.format.BtreePage;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Catalog.Entry;
import io.rowtail.schema.Table;
import io.rowtail.store.Commit;
import io.rowtail.store.Replay;
import io.rowtail.support.Sql;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Reads ahead from a commit that changes the schema, for the commit that completes a rebuild: the captured tables that
 * went missing are back with their rows, and no scratch table is left. It decodes no row. Names are case-folded.
 */
final class RebuildSearch {
    private static final int MAX_COMMITS = 1000;
    private static final int MAX_TABLES = 8;
    private static final int SCHEMA_COOKIE_OFFSET = 40;

    private final Differ start;
    private final Image startImage;
    private final Map<String, Entry> original;
    private final Predicate<Table> captures;
    private final boolean snapshotPending;
    private final Replay ahead;
    private final long first;

    private final Set<String> removed = new HashSet<>();
    /** Pages that may have changed tables since the start, as with auto_vacuum. */
    private final BitSet reassigned = new BitSet();

    private Catalog catalog;
    private List<Set<String>> stage = List.of();
    private long stageMillis;
    private long last;
    private boolean isOver;

    /**
     * @param replay at the commit that changes the schema
     * @param start at the version before it
     */
    RebuildSearch(Replay replay, Differ start, Predicate<Table> captures, boolean snapshotPending) {
        this.start = start;
        this.captures = captures;
        this.snapshotPending = snapshotPending;
        startImage = start.image().with(replay.before());
        original = byName(start.tables());
        catalog = start.catalog();
        ahead = replay.fork();
        first = replay.commit().number();
        last = first;
        examine(replay);
    }

    /** Whether the replay's commit changes the schema of a database that is not empty before or after it. */
    static boolean changesSchema(Replay at) {
        int from = SCHEMA_COOKIE_OFFSET;
        int to = from + Integer.BYTES;
        return at.changed().contains(1)
                && at.before().pageCount() > 0
                && at.after().pageCount() > 0
                && !Arrays.equals(at.before().page(1), from, to, at.after().page(1), from, to);
    }

    /** Reads one record ahead, if the search is not over and there is one. */
    boolean advance() {
        boolean goesOn = !isOver && ahead.hasNext();
        if (goesOn && ahead.advance()) {
            examine(ahead);
        }
        return goesOn;
    }

    /** Whether no later commit can change {@link #last}. */
    boolean isOver() {
        return isOver;
    }

    /** The commit that completes the rebuild; the first one if there is no rebuild so far. */
    long last() {
        return last;
    }

    /** When a table last came, went or was filled. */
    long stageMillis() {
        return stageMillis;
    }

    private void examine(Replay at) {
        Commit commit = at.commit();
        PageList changed = at.changed();
        IntStream pages = IntStream.range(0, changed.size()).map(changed::get);
        if (changesSchema(at)) {
            pages.forEach(reassigned::set);
            catalog = catalog.next(Image.of(at.after()));
        } else if (pages.anyMatch(this::isOfOtherTable)
                || commit.pageCount() == 0
                || commit.number() - first >= MAX_COMMITS
                || (snapshotPending && commit.kind() == Commit.Kind.MARKER)) {
            isOver = true;
            return;
        }
        Image image = Image.of(at.after());
        Map<String, Entry> present = byName(catalog.tables());
        Set<String> missing = where(original.keySet(), name -> !present.containsKey(name));
        Set<String> added = where(
                present.keySet(),
                name -> !original.containsKey(name)
                        && captures.test(entry(present, name).table()));
        Set<String> unfilled = where(
                present.keySet(),
                name -> (added.contains(name) || (removed.contains(name) && hasRows(startImage, entry(original, name))))
                        && !hasRows(image, entry(present, name)));
        boolean areBack = removed.stream().allMatch(name -> present.containsKey(name) && !unfilled.contains(name));
        boolean isClean = areBack && added.isEmpty() && (commit.number() > first || missing.isEmpty());
        // A scratch table that is never dropped does not spoil it. One commit can also drop and replace a table.
        if (areBack && (removed.isEmpty() ? isClean && anyIsReplaced(present) : isClean || last == first)) {
            last = commit.number();
        }
        removed.addAll(missing);
        isOver = isClean || removed.size() + added.size() > MAX_TABLES;
        List<Set<String>> reached = List.of(missing, added, unfilled);
        stageMillis = reached.equals(stage) ? stageMillis : commit.seenAtMillis();
        stage = reached;
    }

    private boolean isOfOtherTable(int page) {
        return !reassigned.get(page)
                && start.tableOf(page)
                        .filter(table -> !removed.contains(Sql.foldCase(table.name())))
                        .isPresent();
    }

    private boolean anyIsReplaced(Map<String, Entry> present) {
        return original.entrySet().stream().anyMatch(was -> {
            Entry now = present.get(was.getKey());
            return now != null
                    && (now.rootPage() != was.getValue().rootPage()
                            || !now.table().equals(was.getValue().table()));
        });
    }

    private static boolean hasRows(Image image, Entry table) {
        BtreePage root = image.btreePage(table.rootPage());
        return !root.isLeaf() || root.rowCount() > 0;
    }

    private static Map<String, Entry> byName(List<Entry> tables) {
        Map<String, Entry> byName = new HashMap<>();
        tables.forEach(table -> byName.put(Sql.foldCase(table.table().name()), table));
        return byName;
    }

    private static Entry entry(Map<String, Entry> tables, String name) {
        return requireNonNull(tables.get(name));
    }

    private static Set<String> where(Set<String> names, Predicate<String> test) {
        return names.stream().filter(test).collect(toSet());
    }
}
