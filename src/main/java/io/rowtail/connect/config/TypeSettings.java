package io.rowtail.connect.config;

import io.rowtail.mapping.TypeChoice;
import io.rowtail.selection.Selection;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.TypeRules;

/** The settings that decide a field's type. The modes for decimals, blobs and times are Debezium's. */
public record TypeSettings(
        TypeChoice choice,
        TypeRules rules,
        DecimalMode decimals,
        BinaryMode binaries,
        TimeMode times,
        MisfitMode misfits) {
    public ColumnTypes.Policy policy(Selection selection) {
        return new ColumnTypes.Policy(selection, choice, rules, misfits != MisfitMode.KEEP);
    }

    public enum DecimalMode {
        PRECISE,
        DOUBLE,
        STRING
    }

    public enum BinaryMode {
        BYTES,
        BASE64,
        BASE64_URL_SAFE,
        HEX
    }

    public enum TimeMode {
        ADAPTIVE,
        ADAPTIVE_TIME_MICROSECONDS,
        CONNECT,
        ISOSTRING,
        MICROSECONDS,
        NANOSECONDS
    }

    public enum MisfitMode {
        KEEP,
        NULL,
        FAIL
    }
}
