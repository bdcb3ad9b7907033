package io.rowtail.capture.decoding;

import io.rowtail.diff.Differ;
import io.rowtail.diff.Step;
import io.rowtail.store.Cursor;
import io.rowtail.store.Version;

/**
 * A closed reader's page index, and the version that it describes. The next reader of the stream takes it back to where
 * it resumes, and so reads only the pages that were written in between.
 *
 * @param cursor keeps the version from being folded away. One that has moved to another store is another object.
 */
public record KeptIndex(Cursor cursor, Differ.Index index, Version version) {
    /** Indexes a differ's first version. */
    Step giveTo(Differ differ, Cursor own, Version start) {
        return cursor.equals(own) && version.commit().number() >= start.commit().number()
                ? differ.index(index, version, version.changedSince(start.commit()))
                : differ.index();
    }
}
