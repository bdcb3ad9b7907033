package io.rowtail.typing;

import io.rowtail.contract.Contract;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.FieldChoice;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The sections of a contract that hold types, one for each table, behind a cache. Thread-safe. */
public record AgreedTypes(Contract contract, Cache cache) {
    static final String SECTION = "types";

    private static final String RETYPINGS = "types-retyped";
    private static final long MIN_LOOK_INTERVAL_NANOS = 10_000_000;

    /**
     * @param fields by {@link io.rowtail.mapping.ColumnRequest#entry}
     * @param released see {@link ReleasedTypes}
     */
    record Section(Map<String, FieldChoice> fields, Map<String, ColumnType> released) {
        static Section empty() {
            return new Section(new TreeMap<>(), new TreeMap<>());
        }
    }

    /** For the databases of one task. */
    public static final class Cache {
        private final Map<String, Section> copies = new ConcurrentHashMap<>();
        private final boolean hasOtherWriters;
        private volatile int retypings;
        private volatile long nextLookNanos = System.nanoTime();

        public Cache(boolean hasOtherWriters) {
            this.hasOtherWriters = hasOtherWriters;
        }
    }

    /** One instance for as long as it stays the same. */
    Section get(String table) {
        if (cache.hasOtherWriters && System.nanoTime() - cache.nextLookNanos > 0) {
            lookForRetypings();
        }
        Section copy = cache.copies.get(table);
        return copy != null ? copy : read(table);
    }

    /** The tables that have a section. */
    Stream<String> tables() {
        String prefix = name("");
        return contract.sections(prefix).stream().map(name -> name.substring(prefix.length()));
    }

    /** Has the other tasks read the contract again. */
    void announceRetyping() {
        contract.update(RETYPINGS, Integer.class, count -> count.orElse(0) + 1);
    }

    /** It may cross a network, so it gets at most a twentieth of the time. */
    private void lookForRetypings() {
        long start = System.nanoTime();
        int retypings = contract.read(RETYPINGS, Integer.class).orElse(0);
        if (retypings != cache.retypings) {
            cache.retypings = retypings;
            cache.copies.clear();
        }
        cache.nextLookNanos = start + Math.max(MIN_LOOK_INTERVAL_NANOS, 20 * (System.nanoTime() - start));
    }

    Section read(String table) {
        return keep(table, contract.read(name(table), Section.class).orElseGet(Section::empty));
    }

    /** @param edit may be run more than once */
    Section update(String table, Consumer<Section> edit) {
        return keep(table, contract.update(name(table), Section.class, present -> {
            Section section = present.orElseGet(Section::empty);
            edit.accept(section);
            return section;
        }));
    }

    private Section keep(String table, Section section) {
        return cache.copies.merge(table, section, (old, now) -> old.equals(now) ? old : now);
    }

    private static String name(String table) {
        return SECTION + " " + table;
    }
}
