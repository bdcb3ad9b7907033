package io.rowtail.schema;

import java.util.Locale;

/** The storage class that a column prefers: section 3.1 of "Datatypes In SQLite". */
public enum Affinity {
    INTEGER,
    TEXT,
    BLOB,
    REAL,
    NUMERIC;

    public static Affinity of(String declaredType) {
        String type = declaredType.toLowerCase(Locale.ROOT);
        if (type.contains("int")) {
            return INTEGER;
        }
        if (type.contains("char") || type.contains("clob") || type.contains("text")) {
            return TEXT;
        }
        if (type.contains("blob") || type.isEmpty()) {
            return BLOB;
        }
        return type.contains("real") || type.contains("floa") || type.contains("doub") ? REAL : NUMERIC;
    }
}
