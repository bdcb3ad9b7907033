package io.rowtail.store;

import static java.util.Objects.requireNonNull;

import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Finds a store's {@link Version}s by their numbers. Thread-safe. A fold holds its lock, so that none starts meanwhile. */
final class Versions {
    private static final int MAX_RECENT = 8;

    private final String name;
    private final BaseCopy baseCopy;
    private final Journal journal;
    private final PageCache cache;

    /** Those that were asked for, so that asking again reads only the journal since. */
    private final NavigableMap<Long, Version> recent = new TreeMap<>();

    Versions(String name, BaseCopy baseCopy, Journal journal, PageCache cache) {
        this.name = name;
        this.baseCopy = baseCopy;
        this.journal = journal;
        this.cache = cache;
    }

    synchronized Replay replay(long number, BooleanSupplier isOnlyReader) {
        Version start = recall(number);
        JournalReader records = new JournalReader(journal, start.commit().end());
        PageReader reader = new PageReader(baseCopy, journal, cache, true, records);
        return new Replay(records, reader, start.copy(reader), start.copy(reader), isOnlyReader);
    }

    synchronized Version get(long number) {
        return recall(number).copy(new PageReader(baseCopy, journal, cache, true, null));
    }

    /** Moves the nearest earlier version on to this commit. */
    private Version recall(long number) {
        Long nearest = recent.floorKey(number);
        Version version = requireNonNull(
                nearest != null ? recent.remove(nearest) : read(requireNonNull(baseCopy.commit()), number, true));
        version.readTo(number);
        if (recent.size() == MAX_RECENT) {
            recent.pollLastEntry();
        }
        recent.put(number, version);
        return version;
    }

    synchronized void forgetBefore(long number) {
        recent.headMap(number).clear();
    }

    /** @param verify see {@link PageReader} */
    Version read(Commit base, long number, boolean verify) {
        Version version = new Version(name, new PageReader(baseCopy, journal, cache, verify, null), base);
        version.readTo(number);
        return version;
    }
}
