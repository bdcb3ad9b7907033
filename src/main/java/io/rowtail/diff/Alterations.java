package io.rowtail.diff;

import io.rowtail.schema.Alteration;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Catalog.Entry;
import io.rowtail.schema.Definitions;
import io.rowtail.schema.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the tables of a migration that a reader can alter as the source did, instead of being sent their rows. */
final class Alterations {
    private Alterations() {}

    /**
     * Files each altered table's old version under its new name, and returns those names.
     *
     * @param was by name, the old versions of the tables that may have changed
     * @param former the catalog that they are from
     */
    static Set<String> pair(Map<String, Entry> was, Catalog former, Map<Integer, Entry> nowByRoot) {
        Map<String, Entry> altered = new HashMap<>();
        for (Entry old : List.copyOf(was.values())) {
            Entry fresh = nowByRoot.get(old.rootPage());
            if (fresh != null && isAltered(old.table(), fresh.table(), former)) {
                was.remove(old.table().name());
                altered.put(fresh.table().name(), old);
            }
        }
        was.putAll(altered);
        return altered.keySet();
    }

    /** A table that takes another's name is compared with that one, since each name has one place in a transaction. */
    private static boolean isAltered(Table was, Table now, Catalog former) {
        return !was.equals(now)
                && (was.name().equals(now.name()) || former.find(now.name()).isEmpty())
                && Alteration.between(was, now).isPresent()
                && Definitions.canCreate(now.sql());
    }
}
