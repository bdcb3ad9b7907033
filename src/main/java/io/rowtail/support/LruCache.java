package io.rowtail.support;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;

/** Remembers the values that were asked for last, up to a number. Not thread-safe. */
public final class LruCache<K, V> {
    private final Map<K, V> values;

    public LruCache(int capacity) {
        values = new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > capacity;
            }
        };
    }

    public V get(K key, Function<K, V> compute) {
        return values.computeIfAbsent(key, compute);
    }
}
