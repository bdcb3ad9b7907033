package io.rowtail.format;

import io.rowtail.RowtailException;

/** A page breaks the file format. */
public final class CorruptDatabaseException extends RowtailException {
    private static final long serialVersionUID = 1L;

    public CorruptDatabaseException(String file, long page, String problem) {
        super("%s is corrupt at page %d: %s. Check it with PRAGMA integrity_check, and repair or restore it."
                .formatted(file, page, problem));
    }
}
