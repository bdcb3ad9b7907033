package io.rowtail.capture.decoding;

import io.rowtail.selection.HidingNotes;
import io.rowtail.store.Store;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The guard's notes, as labels named {@code hiding.<transaction> <table>}. A stream can resume at any commit in the
 * journal, and must then know what it knew there, so a note stays until the base has passed the one that replaces it.
 *
 * @param transaction the one that is being decoded
 */
public record HidingLabels(Store store, LongSupplier transaction) implements HidingNotes {
    private static final String PREFIX = "hiding.";

    private record Key(long transaction, String table) {
        static Key parse(String label) {
            int space = label.indexOf(' ');
            return new Key(Long.parseLong(label.substring(PREFIX.length(), space)), label.substring(space + 1));
        }

        String label() {
            return PREFIX + transaction + " " + table;
        }
    }

    /** The labels with which a new store must start, so that starting afresh shows nothing that the old one hid. */
    public static Map<String, String> inherited(Map<String, String> labels) {
        Map<String, String> inherited = new HashMap<>();
        latest(labels, Long.MAX_VALUE)
                .forEach((table, key) -> inherited.put(new Key(-1, table).label(), labels.get(key.label())));
        return inherited;
    }

    @Override
    public Map<String, String> load() {
        Map<String, String> labels = store.labels();
        Map<String, String> notes = new HashMap<>();
        latest(labels, transaction.getAsLong()).forEach((table, key) -> notes.put(table, labels.get(key.label())));
        return notes;
    }

    @Override
    public void save(Map<String, String> changed) {
        long now = transaction.getAsLong();
        long base = store.base().number();
        try {
            store.update(null, labels -> {
                changed.forEach((table, note) -> labels.put(new Key(now, table).label(), note));
                Map<String, Key> atBase = latest(labels, base);
                labels.entrySet().removeIf(label -> {
                    if (!label.getKey().startsWith(PREFIX)) {
                        return false;
                    }
                    Key key = Key.parse(label.getKey());
                    // Later notes are an earlier run's, whose settings may have led it elsewhere.
                    return key.transaction > now
                            || (key.transaction <= base
                                    && (label.getValue().isEmpty() || !key.equals(atBase.get(key.table))));
                });
            });
        } catch (IOException e) {
            throw store.failure(e);
        }
    }

    private static Map<String, Key> latest(Map<String, String> labels, long upTo) {
        Map<String, Key> latest = new HashMap<>();
        labels.keySet().stream()
                .filter(label -> label.startsWith(PREFIX))
                .map(Key::parse)
                .filter(key -> key.transaction <= upTo)
                .forEach(key -> latest.merge(key.table, key, (a, b) -> a.transaction > b.transaction ? a : b));
        return latest;
    }
}
