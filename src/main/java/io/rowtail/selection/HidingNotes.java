package io.rowtail.selection;

import java.util.Map;

/** Where a {@link HidingGuard} keeps what it has learned: a text for each table. An empty text counts as none. */
public interface HidingNotes {
    /** The notes as they were at the place where the stream resumes. */
    Map<String, String> load();

    /** Adds or replaces some, durably. */
    void save(Map<String, String> changed);
}
