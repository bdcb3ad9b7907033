package io.rowtail.schema;

import io.rowtail.schema.Definitions.Source;
import io.rowtail.support.LruCache;

/** Parsed table definitions, for any number of databases: those of a fleet mostly have one schema. Thread-safe. */
public final class LayoutCache {
    private final LruCache<Source, Layout> layouts = new LruCache<>(4096);

    synchronized Layout get(Source source, Definitions parser) {
        return layouts.get(source, parser::parse);
    }
}
