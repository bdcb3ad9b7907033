package io.rowtail.capture.decoding;

import io.rowtail.diff.Differ;
import io.rowtail.diff.Step;
import io.rowtail.store.Version;
import java.util.UUID;

/**
 * A closed reader's page index, and the version that it describes. The next reader of the stream takes it back to where
 * it resumes, and so reads only the pages that were written in between.
 */
public record KeptIndex(UUID stream, Differ.Index index, Version version) {
    /** Indexes a differ's first version. */
    Step giveTo(Differ differ, UUID ownStream, Version start) {
        return stream.equals(ownStream)
                        && version.commit().number() >= start.commit().number()
                ? differ.index(index, version, version.changedSince(start.commit()))
                : differ.index();
    }
}
