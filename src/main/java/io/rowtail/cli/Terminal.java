package io.rowtail.cli;

import java.util.HexFormat;
import java.util.regex.Pattern;

/** Keeps users' text from acting on a terminal. */
final class Terminal {
    /** Control characters, line and paragraph separators, and the marks that reorder text. */
    private static final Pattern ACTIVE = Pattern.compile("[\\p{Cc}\\u2028-\\u202e\\u2066-\\u2069]");

    private Terminal() {}

    /** The text on one line, with whatever a terminal would act on written as an escape. */
    static String printable(String text) {
        return ACTIVE.matcher(text).replaceAll(match -> switch (match.group()) {
            case "\n" -> "\\\\n";
            case "\r" -> "\\\\r";
            case "\t" -> "\\\\t";
            default -> "\\\\u" + HexFormat.of().toHexDigits(match.group().charAt(0));
        });
    }
}
