package io.rowtail.cli.output;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Text for people. It keeps users' text from acting on a terminal. */
public final class Terminal {
    /** Control characters, line and paragraph separators, and the marks that reorder text. */
    private static final Pattern ACTIVE = Pattern.compile("[\\p{Cc}\\u2028-\\u202e\\u2066-\\u2069]");

    private Terminal() {}

    /** The text on one line, with whatever a terminal would act on written as an escape. */
    public static String printable(String text) {
        return ACTIVE.matcher(text).replaceAll(match -> switch (match.group()) {
            case "\n" -> "\\\\n";
            case "\r" -> "\\\\r";
            case "\t" -> "\\\\t";
            default -> "\\\\u" + HexFormat.of().toHexDigits(match.group().charAt(0));
        });
    }

    public static String size(long bytes) {
        if (bytes < 1 << 20) {
            return (bytes >> 10) + " KiB";
        }
        return bytes < 10L << 30 ? (bytes >> 20) + " MiB" : (bytes >> 30) + " GiB";
    }

    /** A line for each row, with the cells in columns. */
    public static List<String> columns(List<List<String>> rows) {
        int[] widths = new int[rows.isEmpty() ? 0 : rows.get(0).size()];
        rows.forEach(row ->
                Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
        String format = Arrays.stream(widths)
                .mapToObj(width -> "%-" + Math.max(1, width) + "s")
                .collect(Collectors.joining("  "));
        return rows.stream()
                .map(row -> format.formatted(row.toArray()).stripTrailing())
                .toList();
    }
}
